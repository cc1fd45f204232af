#include <numeric>

#include "calib/data/dataset.h"
#include "tests/support/results.h"
#include "tests/support/test_files.h"

namespace tare {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr const char* kFromPillow = "calib/data/testdata";
constexpr Preprocessing kRaw{.fit = Fit::kStretch, .divisor = 1};

Result<Batch> ReadAll(const fs::path& path, const DataInput& input = {"x", {1, 1, 1, 1}, kRaw}) {
  TARE_ASSIGN_OR_RETURN(const auto data, OpenDataset(path, {&input, 1}, {.threads = 3}));
  std::vector<int64_t> indices(data->layout().samples);
  std::iota(indices.begin(), indices.end(), 0);
  return data->Read(indices);
}

// One pixel each, of grey levels 0, 1, 2 and so on.
fs::path MakeImages(const std::vector<std::string>& names) {
  fs::path folder = MakeTestFolder();
  uint8_t level = 0;
  for (const std::string& name : names) WritePng(folder / name, 1, 1, std::vector{level++});
  return folder;
}

TEST(ImageDatasetTest, EveryModeAndOrientationGivesThePlainImage) {
  for (const std::string name :
       {"colour.bmp",       "colour_cmyk.jpg",     "colour_palette.png",  "colour_progressive.jpg",
        "colour_exif2.png", "colour_exif3.png",    "colour_exif4.png",    "colour_exif5.png",
        "colour_exif6.jpg", "colour_exif7.png",    "colour_exif8.png",    "grey.jpg",
        "grey_16.png",      "colour_alpha.tiff",   "colour_alpha.webp",   "colour_exif3.tif",
        "colour_exif6.tif", "colour_exif7.webp",   "colour_top_down.bmp", "colour_gap.bmp",
        "colour_os2.bmp",   "colour_v3_masks.bmp", "colour_v4.bmp",       "colour_v5_masks.bmp",
        "grey_16.tif"}) {
    std::vector<float> want;
    for (int i = 0; i < 16 * 24; ++i) {
      const int block = i / (8 * 24) * 3 + i % 24 / 8;
      const auto level = static_cast<float>(20 + 40 * block);
      const bool grey = name.starts_with("grey");
      want.insert(want.end(), {level, grey ? level : 255 - level, grey ? level : level / 2});
    }
    const Batch batch = Must(ReadAll(fs::path(kFromPillow) / name, {"x", {1, 16, 24, 3}, kRaw}));
    const float tolerance = name.ends_with("jpg") ? 1 : 0;
    EXPECT_THAT(batch.inputs[0].values, testing::Pointwise(testing::FloatNear(tolerance), want))
        << name;
  }
}

TEST(ImageDatasetTest, ReadsOneBitToAPixel) {
  std::vector<float> want(size_t{8} * 24, 0);
  want.resize(size_t{16} * 24, 255);
  EXPECT_EQ(Must(ReadAll(fs::path(kFromPillow) / "binary.bmp", {"x", {1, 16, 24, 1}, kRaw}))
                .inputs[0]
                .values,
            want);
}

TEST(ImageDatasetTest, DropsAlpha) {
  const fs::path folder = MakeTestFolder();
  WritePng(folder / "a.png", 1, 1, std::vector<uint8_t>{10, 20, 30, 0});
  WritePng(folder / "b.png", 1, 1, std::vector<uint8_t>{40, 128});
  EXPECT_THAT(Must(ReadAll(folder, {"x", {1, 3, 1, 1}, kRaw})).inputs[0].values,
              ElementsAre(10, 20, 30, 40, 40, 40));
}

TEST(ImageDatasetTest, NumbersSubfoldersByNameAndSkipsStrayFiles) {
  const fs::path folder = MakeImages({"cat/b.JPG", "cat/deep/no extension", "ant/猫.png",
                                      "cat/._b.png", ".cache/a.png", "cat/@eaDir/b.JPG/thumb.jpg"});
  for (const char* litter : {"$RECYCLE.BIN", "lost+found"}) fs::create_directory(folder / litter);
  WriteBytes(folder / "README.txt", "BMW");
  fs::create_directory(folder / "bee");
  fs::create_directory_symlink(folder, folder / "cat/loop");
  const Batch batch = Must(ReadAll(folder));
  EXPECT_THAT(batch.inputs[0].values, ElementsAre(2, 0, 1));
  EXPECT_THAT(batch.labels, ElementsAre(0, 2, 2));
}

TEST(ImageDatasetTest, HasNoLabelsWithoutClassFolders) {
  EXPECT_THAT(Must(ReadAll(MakeImages({"a.png", "b.png"}))).labels, IsEmpty());
  EXPECT_THAT(Must(ReadAll(MakeImages({"images/a.png", "images/b.png"}))).labels, IsEmpty());
  EXPECT_THAT(Must(ReadAll(MakeImages({"a.png", "b/b.png", "c/c.png"}))).labels, IsEmpty());
}

TEST(ImageDatasetTest, ReadsLabelsAsSpreadsheetsSaveThem) {
  const fs::path folder = MakeImages({"a, 1.png", "b.png", "unlisted.png", "file.png"});
  std::string utf16 = "\xff\xfe";
  for (const char c : std::string("b.png\t1\r\na, 1.png\t0\r\n")) utf16 += {c, '\0'};
  for (const std::string& text : std::vector<std::string>{
           "file,label\nb.png,1\n\"a, 1.png\",0\n", "\uFEFF1;b.png\r\n;\r\n0;a, 1.png",
           "My set\n\nId,File,LABEL\n7, b.png ,1.0\n8,\"a, 1.png\",0.0\n",
           "b.png,1.00,\n\"a, 1.png\",0.000e+00,\n", "b.png,dog\n\"a, 1.png\",cat\n", utf16,
           "file;label;note\nb.png;1;\"two\nlines\"\na, 1.png;0;\n",
           "mask;image;label\nfile.png;b.png;1\nunlisted.png;a, 1.png;0\n",
           "b.png;null\na, 1.png;cat\n", "file;class;label\nb.png;ant;1,0\na, 1.png;bee;0,0\n",
           "0,1\nB.PNG,1\n\"a, 1.png\",0\n", "id\tclass_id\nb\t1\n.\\a, 1\t0\n",
           "b.png;1;2;3;4;dog\nb.png;5;6;7;8;dog\na, 1.png;1;2;3;4;cat\n",
           "file;x;y;label;w;h\nb.png;5;5;1;9;9\nb.png;6;6;1;9;9\na, 1.png;5;5;0;9;9\n"}) {
    WriteBytes(folder / "labels.csv", text);
    const Batch batch = Must(ReadAll(folder));
    EXPECT_THAT(batch.inputs[0].values, ElementsAre(1, 0)) << text;
    EXPECT_THAT(batch.labels, ElementsAre(1, 0)) << text;
  }
}

TEST(ImageDatasetTest, FindsFilesAsOtherSystemsNameThem) {
  // macOS stores the accent apart.
  const fs::path folder = MakeImages({"sub/cafe\u0301.png", "sub/0.png", "sub/1.png", "sub/2.png"});
  WriteBytes(folder / "labels.csv", "sub\\caf\u00e9.png,3\n");
  EXPECT_THAT(Must(ReadAll(folder)).labels, ElementsAre(3));
  // The rows' numbers and the labels would pass for ids too.
  WriteBytes(folder / "labels.csv", ",id,label\n0,2,1\n1,0,0\n2,1,2\n");
  const Batch batch = Must(ReadAll(folder));
  EXPECT_THAT(batch.inputs[0].values, ElementsAre(3, 1, 2));
  EXPECT_THAT(batch.labels, ElementsAre(1, 0, 2));
}

TEST(ImageDatasetTest, ReadsOtherScriptsInUtf16) {
  const fs::path folder = MakeImages({"猫.png"});
  // Big-endian; the first character is U+732B.
  WriteBytes(folder / "labels.csv", {"\xfe\xff\x73\x2b\0.\0p\0n\0g\0,\0\x34", 16});
  EXPECT_THAT(Must(ReadAll(folder)).labels, ElementsAre(4));
}

TEST(ImageDatasetTest, NamesTheBadLineOfTheLabels) {
  const fs::path folder = MakeImages({"a.png", "c.png", "d.png", "d.jpg"});
  const DataInput input{"x", {1, 1, 1, 1}, kRaw};
  const auto open = [&](const char* text) {
    WriteBytes(folder / "labels.csv", text);
    return OpenDataset(folder, {&input, 1}, {});
  };
  const auto error = [&](const char* text) { return ErrorOf(open(text)); };
  // The images can still be read.
  const auto problem = [&](const char* text) { return Must(open(text))->layout().label_problem; };
  EXPECT_THAT(error("file,label\nb.png,1"),
              HasSubstr("labels.csv: line 2: there is no file 'b.png'"));
  EXPECT_THAT(error("file,label\nb,1\na.png,1"), HasSubstr("line 2: there is no file 'b'"));
  EXPECT_THAT(error("b.heic,1\na.png,1"), HasSubstr("line 1: there is no file 'b.heic'"));
  EXPECT_THAT(error("id,breed\nb,pug\na,pug"), HasSubstr("line 2: there is no file 'b'"));
  EXPECT_THAT(problem("file,class,y\na.png,dog,0\nc.png,cat,1"),
              HasSubstr("column 3 may number the classes"));
  EXPECT_THAT(error("a,1\nd,1"), HasSubstr("line 2: 'd' may be 'd.jpg' or 'd.png'"));
  EXPECT_THAT(error("caf\xe9.png,1"), HasSubstr("line 1: it is not UTF-8"));
  EXPECT_THAT(problem("a.png,1\n\nc.png"), HasSubstr("line 3: it needs both"));
  EXPECT_THAT(problem("c.png\na.png,1"), HasSubstr("line 1: it needs both"));
  EXPECT_THAT(problem("a.png,-1"), HasSubstr("line 1: label -1"));
  EXPECT_THAT(problem("a.png;1,000"), HasSubstr("line 1: label '1,000' is not a class number"));
  EXPECT_THAT(problem("a.png,N/A\nc.png,cat"), HasSubstr("line 1: its label is 'N/A'"));
  EXPECT_THAT(problem("a.png,l\nc.png,1\nd.png,2"), HasSubstr("line 1: label 'l' mixes"));
  EXPECT_THAT(problem("a.png,1\na.png,2"),
              HasSubstr("line 2: its file has another label on line 1"));
  EXPECT_THAT(problem("file,class,label\na.png,1,2"), HasSubstr("'class' and 'label' differ"));
  EXPECT_THAT(problem("a.png,3,1,2,8,9"), HasSubstr("line 1: it has 6 columns"));
  EXPECT_THAT(problem("file,label\n"), HasSubstr("no line has a file"));
}

TEST(ImageDatasetTest, NamesTheImageThatCannotBeRead) {
  const fs::path folder = MakeImages({"a.png", "c.png"});
  for (const char* name : {"colour_exif6.jpg", "colour_progressive.jpg", "grey_16.png",
                           "colour.bmp", "colour_alpha.webp", "colour_exif3.tif"}) {
    const std::string bytes = ReadBytes(fs::path(kFromPillow) / name);
    WriteBytes(folder / "b.jpg", bytes.substr(0, bytes.size() - 20));
    EXPECT_THAT(ErrorOf(ReadAll(folder)), HasSubstr("b.jpg: the file is truncated")) << name;
  }
  WriteBytes(folder / "b.jpg", "GIF89a");
  EXPECT_THAT(ErrorOf(ReadAll(folder)), HasSubstr("b.jpg: the file is not a JPEG"));
}

TEST(ImageDatasetTest, GuessesNeitherPreprocessingNorSize) {
  const fs::path folder = MakeImages({"a.png"});
  const Shape open = {1, 3, Dim::Named("h"), Dim::Named("w")};
  EXPECT_THAT(ErrorOf(ReadAll(folder, {"x", {1, 3, 4, 4}})), HasSubstr("--preprocess"));
  EXPECT_THAT(ErrorOf(ReadAll(folder, {"x", open, kRaw})), HasSubstr("--dim h=N"));
  EXPECT_THAT(Must(ReadAll(folder, {"x", open, Preprocessing{.resize = 5}})).inputs[0].shape,
              ElementsAre(1, 1, 3, 5, 5));
  EXPECT_THAT(ErrorOf(ReadAll(folder, {"x", {1, 10}, kRaw})), HasSubstr("1 or 3 channels"));
  EXPECT_THAT(ErrorOf(ReadAll(MakeTestFolder())), HasSubstr("the folder is empty"));
}

}  // namespace
}  // namespace tare
