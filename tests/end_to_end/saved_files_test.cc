// Data, labels and recipes as people save them, and the files that they pass by mistake.
#include <numeric>

#include "tests/end_to_end/program.h"
#include "tests/support/onnx_model.h"

namespace tare {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// Its output is twice the input.
fs::path Doubler(const Shape& shape, const std::string& input = "x") {
  return TestModel().Input(input, shape).Node("Add", {input, input}, "y").Output("y").Write();
}

class SavedFilesTest : public ProgramTest {
 protected:
  // The data as the model got it.
  std::vector<float> Seen(const fs::path& model, const fs::path& data, Arguments flags = {}) {
    flags.insert(flags.begin(), {"run", model, "--data", data, "-o", outputs_});
    TareJson(flags);
    std::vector<float> values = ReadNpzArray(outputs_, "y").values;
    for (float& value : values) value /= 2;
    return values;
  }

  // Of one pixel, whose colour is its class.
  void WritePixel(const std::string& name, int colour) {
    std::vector<uint8_t> pixel(3);
    pixel[colour] = 200;
    WritePng(samples_ / name, 1, 1, pixel);
  }

  Arguments ScorePixels() const {
    return {"eval", by_colour_, "--data", samples_, "--preprocess", "raw"};
  }

  const fs::path samples_ = folder_ / "samples";
  const fs::path by_colour_ =
      TestModel().Input("x", {1, 3, 1, 1}).Node("Flatten", {"x"}, "y").Output("y").Write();
};

TEST_F(SavedFilesTest, ArraysThatNumPyWroteGiveTheirValues) {
  const fs::path arrays = "calib/data/testdata/arrays.npz";
  for (const auto& [name, first] : {std::pair{"big_i2", -12},
                                    {"little_u8", 0},
                                    {"big_f2", -12},
                                    {"fortran", 0},
                                    {"version3", 0}}) {
    std::vector<float> want(24);
    std::iota(want.begin(), want.end(), first);
    EXPECT_EQ(Seen(Doubler({1, 3, 4}, name), arrays), want) << name;
  }
  EXPECT_THAT(Refusal({"run", Doubler({1}, "objects"), "--data", arrays, "-o", outputs_}),
              HasSubstr("pickled Python objects, which are never loaded"));
}

TEST_F(SavedFilesTest, AFolderHoldsSamplesWithOrWithoutTheirAxis) {
  WriteNpy(samples_ / "2.npy", {{2}, {1, 2}});
  WriteNpy(samples_ / "10 b.NPY", {{1, 2}, {3, 4}}, ">i2");
  WriteNpz(samples_ / "d.npz", {{"x", {{2, 2}, {5, 6, 7, 8}}}}, /*compressed=*/true);
  WriteBytes(samples_ / "._a.npy", "litter");
  const fs::path model = Doubler({Dim::Named("batch"), 2});
  EXPECT_THAT(Seen(model, samples_), ElementsAre(1, 2, 3, 4, 5, 6, 7, 8));
  WriteNpy(samples_ / "e.npy", {{2, 3}, {1, 2, 3, 4, 5, 6}});
  EXPECT_THAT(Refusal({"run", model, "--data", samples_, "-o", outputs_}),
              HasSubstr("samples: e.npy: the array has shape [2, 3], but input 'x'"));
}

TEST_F(SavedFilesTest, UnnamedArraysAreSamples) {
  const fs::path model = Doubler({1, 2});
  WriteNpz(data_, {{"arr_0", {{2, 2}, {1, 2, 3, 4}}}});
  EXPECT_THAT(Seen(model, data_), ElementsAre(1, 2, 3, 4));
  WriteNpz(data_, {{"arr_0", {{2}, {1, 2}}}, {"arr_1", {{2}, {3, 4}}}, {"arr_2", {{2}, {5, 6}}}});
  EXPECT_THAT(Seen(model, data_), ElementsAre(1, 2, 3, 4, 5, 6));
  WriteNpz(data_, {{"arr_0", {{2}, {1, 2}}}, {"arr_1", {{2}, {3, 4}}}});
  EXPECT_THAT(Seen(model, data_), ElementsAre(1, 2, 3, 4));
  // With labels, plain or one-hot.
  for (const Array& labels : {Array{{2}, {0, 1}}, Array{{2, 3}, {1, 0, 0, 0, 1, 0}}}) {
    WriteNpz(data_, {{"arr_0", {{2, 2}, {1, 2, 3, 4}}}, {"arr_1", labels}});
    EXPECT_THAT(Seen(model, data_), ElementsAre(1, 2, 3, 4));
  }
}

TEST_F(SavedFilesTest, AFileOfLabelsInAFolderIsNotTakenForSamples) {
  fs::create_directories(samples_);
  for (const char* name : {"a.npy", "labels.npy"}) WriteNpy(samples_ / name, RandomArray({2}));
  EXPECT_THAT(Refusal({"run", Doubler({1, 2}), "--data", samples_, "-o", outputs_}),
              HasSubstr("there is a labels.npy"));
}

TEST_F(SavedFilesTest, ArraysBesideImagesAreSkipped) {
  WritePixel("a.png", 1);
  for (const char* name : {"a.npy", "mean.npy"}) WriteNpy(samples_ / name, {{2}, {1, 2}});
  EXPECT_THAT(Seen(Doubler({1, 3, 1, 1}), samples_, {"--preprocess", "raw"}),
              ElementsAre(0, 200, 0));
}

TEST_F(SavedFilesTest, EachFileOfAFolderHasItsOwnTargets) {
  const fs::path model = TestModel()
                             .Input("x", {1, Dim::Named("time"), 2})
                             .Random("w", {2, 2})
                             .Node("MatMul", {"x", "w"}, "y")
                             .Output("y")
                             .Write();
  for (int64_t length = 1; length <= 4; ++length) {
    WriteNpz(samples_ / (std::to_string(length) + ".npz"),
             {{"x", RandomArray({length, 2})},
              {"y", {{length, 2}, std::vector<float>(2 * length, 100)}}});
  }
  const Json result = TareJson(
      {"train", model, "--data", samples_, "--loss", "mse", "--epochs", "1", "-o", quantized_});
  // The outputs start within 2 of 0.
  EXPECT_NEAR(result["initial_held_out_loss"], 100 * 100, 410);
}

TEST_F(SavedFilesTest, SamplesOfDifferentLengthsAreCalibratedTrainedAndRun) {
  const fs::path model = TestModel()
                             .Input("x", {1, Dim::Named("time"), 2})
                             .Floats("w", {2, 2}, {1, 0, 0, -2})
                             .Node("MatMul", {"x", "w"}, "y")
                             .Node("ReduceMean", {"y"}, "mean", {{"axes", TestModel::List{1}}})
                             .Output("y")
                             .Output("mean")
                             .Write();
  std::vector<Array> samples;
  for (const int64_t length : {3, 3, 7, 1, 3, 7, 7, 2}) {
    samples.push_back(RandomArray({length, 2}, samples.size()));
    WriteNpy(samples_ / (std::to_string(samples.size()) + ".npy"), samples.back());
  }
  for (const Arguments& command :
       {Arguments{"calibrate", "--recipe", "best", "--report", folder_ / "report.html"},
        {"train", "--epochs", "2", "--batch-size", "2"}}) {
    Arguments arguments = command;
    arguments.insert(arguments.end(), {model, "--data", samples_, "-o", quantized_});
    // Training holds one out.
    EXPECT_EQ(TareJson(arguments)["eval_samples"], command[0] == "train" ? 7 : 8);
    TareJson({"run", quantized_, "--data", samples_, "-o", outputs_});
    EXPECT_THAT(ReadNpzArray(outputs_, "mean").shape, ElementsAre(8, 1, 2));
    for (size_t i = 0; i < samples.size(); ++i) {
      Array want = samples[i];
      for (size_t odd = 1; odd < want.values.size(); odd += 2) want.values[odd] *= -2;
      const Array got = ReadNpzArray(outputs_, "y/" + std::to_string(i));
      EXPECT_EQ(got.shape, want.shape);
      EXPECT_THAT(got.values, testing::Pointwise(testing::FloatNear(0.1), want.values))
          << command[0] << i;
    }
  }
}

TEST_F(SavedFilesTest, ASampleThatIsTooShortIsNamed) {
  const fs::path model = TestModel()
                             .Input("x", {1, 1, Dim::Named("time")})
                             .Floats("w", {1, 1, 3}, {1, 1, 1})
                             .Node("Conv", {"x", "w"}, "y")
                             .Output("y")
                             .Write();
  WriteNpy(samples_ / "a.npy", RandomArray({1, 5}, 0));
  WriteNpy(samples_ / "b.npy", RandomArray({1, 2}, 1));
  EXPECT_THAT(Refusal({"run", model, "--data", samples_, "-o", outputs_}),
              HasSubstr("sample 1 has shape [1, 1, 2]"));
}

TEST_F(SavedFilesTest, ResultsAreNotWrittenAmongTheSamples) {
  WriteNpz(samples_ / "part/a.npz", {{"x", {{1, 2}, {0, 1}}}});
  for (const char* name : {"part/a.npz", "new.npz"}) {
    EXPECT_THAT(Refusal({"run", Doubler({1, 2}), "--data", samples_, "-o", samples_ / name}),
                HasSubstr("are read as data"));
  }
  EXPECT_THAT(ReadNpzArray(samples_ / "part/a.npz", "x").values, ElementsAre(0, 1));
}

TEST_F(SavedFilesTest, ArraysTakeTheirLabelsFromAnywhere) {
  const Arguments eval{"eval", Doubler({1, 2}), "--data", samples_};
  WriteNpy(samples_ / "no/a.npy", {{2}, {1, 0}});
  WriteNpy(samples_ / "yes/b.npy", {{3, 2}, {0, 1, 0, 1, 1, 0}});
  EXPECT_EQ(TareJson(eval)["top1"], 0.75);
  WriteBytes(samples_ / "labels.csv", "no/a.npy,1\nyes/b.npy,1\n");
  EXPECT_EQ(TareJson(eval)["top1"], 0.5);
  fs::remove_all(samples_);
  WriteNpz(samples_ / "a.npz", {{"x", {{2}, {0, 1}}}, {"labels", {{2}, {0, 1}}}});
  WriteNpz(samples_ / "b.npz",
           {{"x", {{3, 2}, {1, 0, 1, 0, 1, 0}}}, {"labels", {{3, 1}, {1, 1, 1}}, "<i8"}});
  EXPECT_EQ(TareJson(eval)["top1"], 0.25);
}

TEST_F(SavedFilesTest, EveryKindOfImageGivesItsCleanTwin) {
  const fs::path originals = "calib/data/testdata";
  const fs::path model = Doubler({1, 16, 24, 3});
  int images = 0;
  for (const fs::path& image : fs::directory_iterator(originals)) {
    if (!image.filename().string().starts_with("colour")) continue;
    // Its extension is wrong, or in capitals.
    WriteBytes(samples_ / "deep/er" / (image.filename().string() + " 画像.JPG"), ReadBytes(image));
    ++images;
  }
  for (const char* stray : {".DS_Store", "deep/._a.png", "Thumbs.db", "notes.txt"})
    WriteBytes(samples_ / stray, "litter");
  std::vector<float> want;
  for (int i = 0; i < images * 16 * 24; ++i) {
    const int block = i / (8 * 24) % 2 * 3 + i % 24 / 8;
    const auto level = static_cast<float>(20 + 40 * block);
    want.insert(want.end(), {level, 255 - level, level / 2});
  }
  EXPECT_EQ(images, 22);
  EXPECT_THAT(Seen(model, samples_, {"--preprocess", "raw"}),
              testing::Pointwise(testing::FloatNear(1), want));
}

TEST_F(SavedFilesTest, LabelsAreReadAsSpreadsheetsSaveThem) {
  WritePixel("a, 1.png", 0);
  WritePixel("b.png", 1);
  WritePixel("c.png", 2);
  std::string utf16 = "\xff\xfe";
  for (const char c : std::string("b.png\t1\r\na, 1.png\t0\r\nc.png\t2\r\n")) utf16 += {c, '\0'};
  for (const std::string& text : std::vector<std::string>{
           "\uFEFF1;b.png\r\n;\r\n2;c.png\r\n0;a, 1.png",
           "My set\n\nCLASS,File\ndog,b.png\nfox,c.png\ncat,\"a, 1.png\"\n", utf16}) {
    WriteBytes(samples_ / "Labels.CSV", text);
    EXPECT_EQ(TareJson(ScorePixels())["top1"], 1) << text;
  }
}

TEST_F(SavedFilesTest, ABadLabelIsNamedWithItsLine) {
  WritePixel("a.png", 0);
  WritePixel("c.png", 0);
  WriteBytes(samples_ / "labels.csv", "file,label\n\na.png,0\nc.png,3\n");
  EXPECT_THAT(Refusal(ScorePixels()),
              HasSubstr("labels.csv: line 4 has label 3, but the model scores 3 classes"));
  WriteBytes(samples_ / "labels.csv", "a.png,0\nb.png,1\n");
  EXPECT_THAT(Refusal(ScorePixels()), HasSubstr("labels.csv: line 2: there is no file 'b.png'"));
}

TEST_F(SavedFilesTest, DataSortedByClassIsSampledInEveryClass) {
  // Only the last twentieth is large.
  Array sorted = RandomArray({1000, 2});
  for (size_t i = 1900; i < 2000; ++i) sorted.values[i] = 50;
  WriteNpz(data_, {{"x", sorted}});
  TareJson({"calibrate", Doubler({1, 2}), "--data", data_, "--samples", "20", "-o", quantized_});
  EXPECT_TRUE(IsNear({sorted.shape, Seen(quantized_, data_)}, sorted, 2.0 / 255));
}

TEST_F(SavedFilesTest, ARecipesMistakesAreNamedWithTheirLine) {
  const fs::path recipe = folder_ / "recipe.toml";
  const Arguments inspect{"inspect", Doubler({1, 2}), "--recipe", recipe};
  WriteBytes(recipe, "\uFEFF[activations]\r\nobserver = 'minmax'\r\n");
  EXPECT_EQ(TareJson(inspect)["points"][0]["observer"], "minmax");
  for (const auto& [text, where, advice] :
       {std::tuple{"\n[weights]\nbist = 4", "recipe.toml:3", "mean 'bits'"},
        {"activations.observer = 'minmx'", "recipe.toml:1", "mean 'minmax'"},
        {"\n[[rule]]\nname = 'gone'\nkeep_float = true", "recipe.toml:2", "no layer"}}) {
    WriteBytes(recipe, text);
    EXPECT_THAT(Refusal(inspect), AllOf(HasSubstr(where), HasSubstr(advice)));
  }
}

TEST_F(SavedFilesTest, TheWrongKindOfModelIsRecognised) {
  using namespace std::string_literals;
  const std::string pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n";
  for (const auto& [name, bytes, kind, remedy] : std::vector<std::array<std::string, 4>>{
           {"a.pt", "PK\3\4 archive/data.pkl", "a PyTorch file", "torch.onnx.export"},
           {"a.pth", "\x80\2\x8a", "a Python pickle", "torch.onnx.export"},
           {"a.safetensors", "\2\0\0\0\0\0\0\0{\"a\""s, "a safetensors file", "torch.onnx.export"},
           {"a.keras", "PK\3\4 model.weights.h5", "a Keras file", "TFLiteConverter"},
           {"a.h5", "\x89HDF\r\n", "an HDF5 file", "TFLiteConverter"},
           {"saved/saved_model.pb", "\x08\1", "a TensorFlow SavedModel", "TFLiteConverter"},
           {"a.onnx", pointer, "a Git LFS pointer", "git lfs pull"},
           {"a.tare", pointer, "a Git LFS pointer", "git lfs pull"},
           {"b.onnx", "<!DOCTYPE html>", "a web page", "download"},
           {"a.tflite", "", "an empty file", "save it again"}}) {
    WriteBytes(folder_ / name, bytes);
    EXPECT_THAT(Refusal({"inspect", folder_ / name}),
                AllOf(HasSubstr(name + ": this is " + kind), HasSubstr(remedy)));
  }
  EXPECT_THAT(Refusal({"inspect", folder_ / "saved"}), HasSubstr("a TensorFlow SavedModel"));
}

TEST_F(SavedFilesTest, APointerIsRecognisedInPlaceOfAnyFile) {
  const fs::path pointer = samples_ / "a.png";
  WriteBytes(pointer, "version https://git-lfs.github.com/spec/v1\n");
  const auto advises = HasSubstr("run 'git lfs pull'");
  EXPECT_THAT(
      Refusal({"run", by_colour_, "--data", samples_, "--preprocess", "raw", "-o", outputs_}),
      advises);
  EXPECT_THAT(Refusal({"eval", by_colour_, "--data", pointer}), advises);
  EXPECT_THAT(Refusal({"inspect", by_colour_, "--recipe", pointer}), advises);
}

}  // namespace
}  // namespace tare
