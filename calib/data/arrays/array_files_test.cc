
#include <cstdlib>
#include <numeric>

#include "calib/data/arrays/npy.h"
#include "calib/data/dataset.h"
#include "tests/support/results.h"
#include "tests/support/test_files.h"

namespace tare {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kFromNumPy = "calib/data/testdata/arrays.npz";

Result<std::unique_ptr<Dataset>> Open(const fs::path& path, const DataInput& input,
                                      const DataOptions& options = {}) {
  return OpenDataset(path, {&input, 1}, options);
}

Result<Batch> Read(const fs::path& path, const DataInput& input,
                   const std::vector<int64_t>& indices) {
  TARE_ASSIGN_OR_RETURN(const std::unique_ptr<Dataset> data, Open(path, input));
  return data->Read(indices);
}

std::vector<float> Counting(size_t count, float first) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

TEST(NumPyTest, ReadsEveryTypeOrderAndVersion) {
  const auto values = [](const std::string& name) {
    return Must(Read(kFromNumPy, {name, {1, 3, 4}}, {0, 1})).inputs[0].values;
  };
  for (const char* type : {"i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"}) {
    for (const std::string order : {"little_", "big_"}) {
      EXPECT_EQ(values(order + type), Counting(24, type[0] == 'u' ? 0 : -12)) << order << type;
    }
  }
  for (const char* name : {"fortran", "version2", "version3"}) {
    EXPECT_EQ(values(name), Counting(24, 0)) << name;
  }
  const std::vector<float> flags = values("bool");
  for (size_t i = 0; i < 24; ++i) EXPECT_EQ(flags[i], i % 3 == 0 ? 1 : 0);
}

TEST(NumPyTest, ReadsTheLimitsOfHalfPrecision) {
  EXPECT_THAT(Must(Read(kFromNumPy, {"half_limits", {1, 3}}, {0})).inputs[0].values,
              ElementsAre(0x1p-24, -65504, 1365.0 / 4096));
  EXPECT_THAT(ErrorOf(Read(kFromNumPy, {"half_limits", {1, 3}}, {1})), HasSubstr("infinity"));
}

TEST(NumPyTest, RefusesWhatIsNotNumbersWhenItIsNeeded) {
  EXPECT_THAT(ErrorOf(Open(kFromNumPy, {"objects", {1}})), HasSubstr("pickled"));
  EXPECT_THAT(ErrorOf(Open(kFromNumPy, {"text", {1}})), HasSubstr("holds text"));
  EXPECT_THAT(ErrorOf(Open(kFromNumPy, {"complex", {1}})), HasSubstr("complex numbers"));
  EXPECT_THAT(ErrorOf(Open(kFromNumPy, {"records", {1}})), HasSubstr("holds records"));
}

TEST(NumPyTest, ReadsInAnyOrder) {
  const fs::path path = MakeTestFolder() / "a.npz";
  for (const bool compressed : {false, true}) {
    WriteNpz(path, {{"x", {{50000, 1}, Counting(50000, 0)}}}, compressed);
    EXPECT_THAT(Must(Read(path, {"x", {1, 1}}, {49999, 3, 3, 40000, 0})).inputs[0].values,
                ElementsAre(49999, 3, 3, 40000, 0));
  }
}

TEST(NumPyTest, ReadsFortranOrderBeyondOnePass) {
  constexpr int64_t kSamples = 9'000'000;
  std::string bytes = FormatNpyHeader("|u1", std::vector<int64_t>{kSamples, 2});
  bytes.replace(bytes.find("False"), 5, "True ");
  for (int64_t i = 0; i < 2 * kSamples; ++i) bytes += static_cast<char>(i % 251);
  const fs::path path = MakeTestFolder() / "a.npy";
  WriteBytes(path, bytes);
  EXPECT_THAT(Must(Read(path, {"x", {1, 2}}, {kSamples - 1, 1})).inputs[0].values,
              ElementsAre((kSamples - 1) % 251, (2 * kSamples - 1) % 251, 1, (kSamples + 1) % 251));
}

TEST(NumPyTest, NoticesAChangedByteByTheArchivesChecksum) {
  const fs::path path = MakeTestFolder() / "a.npz";
  WriteNpz(path, {{"x", {{2, 2}, {'T', 'a', 'r', 'e'}}, "|u1"}});
  std::string bytes = ReadBytes(path);
  bytes[bytes.find("Tare")] = 'C';
  WriteBytes(path, bytes);
  EXPECT_THAT(ErrorOf(Read(path, {"x", {1, 2}}, {0, 1})), HasSubstr("damaged"));
}

TEST(OpenDatasetTest, SaysWhatIsWrongWithAFile) {
  const fs::path path = MakeTestFolder() / "data";
  EXPECT_THAT(ErrorOf(Open(path, {"x", {1, 2}})), HasSubstr("No such file"));
  const std::string npy = NpyBytes({{2, 2}, {1, 2, 3, 4}});
  const struct {
    std::string bytes;
    const char* want;
  } cases[] = {
      {"", "an empty file"},
      {NpyBytes({{0, 2}, {}}), "empty: its shape is [0, 2]"},
      {NpyBytes({{}, {1}}), "no axis of samples"},
      {NpyBytes({{int64_t{1} << 62, 2}, {}}), "truncated"},
      {npy.substr(0, npy.size() - 1), "truncated"},
      {npy.substr(0, 20), "truncated"},
      {ReadBytes(kFromNumPy).substr(0, 500), "truncated"},
      {std::string("\0\0\x08\x02\0\0\0\x02\0\0\0\x02xyz", 15), "truncated"},
      {"version https://git-lfs.github.com/spec/v1", "git lfs pull"},
      {"\x80\x04", "pickle"},
      {"hello", "give a .npy"},
  };
  for (const auto& c : cases) {
    WriteBytes(path, c.bytes);
    EXPECT_THAT(ErrorOf(Open(path, {"x", {1, 2}})),
                testing::AllOf(testing::StartsWith(path.string()), HasSubstr(c.want)));
  }
}

TEST(IdxTest, ReadsBigEndianNumbersAndFindsTheLabels) {
  const fs::path folder = MakeTestFolder();
  WriteBytes(folder / "a-images.idx3-ubyte",
             {"\0\0\x0b\x02\0\0\0\x01\0\0\0\x02\x01\x02\xff\xfe", 16});
  WriteBytes(folder / "a-labels.idx1-ubyte", {"\0\0\x08\x01\0\0\0\x01\x07", 9});
  for (const fs::path& path : {folder, folder / "a-images.idx3-ubyte"}) {
    const Batch batch = Must(Read(path, {"x", {1, 2}}, {0}));
    EXPECT_THAT(batch.inputs[0].values, ElementsAre(258, -2));
    EXPECT_THAT(batch.labels, ElementsAre(7));
  }
}

// The sums and labels come from Python's gzip and NumPy.
TEST(IdxTest, ReadsEitherHalfOfFashionMnist) {
  const fs::path folder = fs::path(std::getenv("FASHION_MNIST")).parent_path();
  const DataInput input{"image", {1, 1, 28, 28}};
  const auto train = Must(Open(folder, input, {.split = DataOptions::Split::kTrain}));
  EXPECT_EQ(train->layout().samples, 60000);
  EXPECT_THAT(train->layout().notes, ElementsAre(HasSubstr("training set")));

  const Batch batch = Must(Read(folder, input, {9999, 0}));
  EXPECT_THAT(batch.inputs[0].shape, ElementsAre(2, 1, 1, 28, 28));
  EXPECT_THAT(batch.labels, ElementsAre(5, 9));
  EXPECT_EQ(std::reduce(batch.inputs[0].values.begin(), batch.inputs[0].values.end()), 57846);
}

TEST(IdxTest, NamesTheSampleAtWhichGzipEnds) {
  const fs::path path = MakeTestFolder() / "cut.gz";
  WriteBytes(path, ReadBytes(std::getenv("FASHION_MNIST")).substr(0, 100000));
  EXPECT_THAT(ErrorOf(Read(path, {"image", {1, 28, 28}}, {0, 5000})),
              HasSubstr("sample 5000 of the array: the file is truncated"));
}

}  // namespace
}  // namespace tare
