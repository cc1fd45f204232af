// Files that release 0.1.0 wrote. They are never written again: see stored/README.md.
#include "tests/end_to_end/program.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

class StoredFilesTest : public ProgramTest, public testing::WithParamInterface<const char*> {
 protected:
  const fs::path stored_ = "tests/end_to_end/stored";
  const std::string name_ = GetParam();
  const bool has_photos_ = name_ == "photos";
  const bool has_tokens_ = name_ == "tokens";
  const fs::path model_ = stored_ / (has_tokens_ ? "tokens.onnx" : "model.onnx");
  const fs::path arrays_ = stored_ / (has_tokens_ ? "tokens.npz" : "arrays.npz");
  const fs::path samples_ = has_photos_ ? stored_ / "photos" : arrays_;

  Arguments Resume(const fs::path& model, const fs::path& checkpoint) const {
    Arguments command{"train",
                      model,
                      "--data",
                      samples_,
                      "--recipe",
                      stored_ / "recipe.toml",
                      "--checkpoint",
                      checkpoint,
                      "--resume",
                      "-o",
                      quantized_,
                      "--threads",
                      "1"};
    if (has_photos_) command.insert(command.end(), {"--preprocess", "unit"});
    return command;
  }
};

TEST_P(StoredFilesTest, AModelGivesTheOutputsThatItGaveThen) {
  for (const char* engine : {"runtime", "sim"}) {
    TareJson({"run", stored_ / (name_ + ".tare"), "--data", arrays_, "-o", outputs_, "--engine",
              engine});
    const Array then = ReadNpzArray(stored_ / (name_ + "_outputs.npz"), "logits");
    // Only that one has float layers.
    EXPECT_TRUE(IsNear(ReadNpzArray(outputs_, "logits"), then, has_tokens_ ? 1e-5 : 0)) << engine;
  }
}

TEST_P(StoredFilesTest, AnUnfinishedRunResumes) {
  const fs::path checkpoint = folder_ / "run.checkpoint";
  WriteBytes(checkpoint, ReadBytes(stored_ / (name_ + ".checkpoint")));
  const Arguments command = Resume(model_, checkpoint);
  const Json then = Json::parse(ReadBytes(stored_ / (name_ + "_unbroken.json")));
  // The second time, it reads the checkpoint that the first one wrote.
  for (int time = 0; time < 2; ++time) {
    const Json now = TareJson(command);
    EXPECT_EQ(now["steps"], then["steps"]);
    EXPECT_EQ(now["initial_held_out_loss"], then["initial_held_out_loss"]);
    EXPECT_NEAR(now["best_held_out_loss"], then["best_held_out_loss"],
                0.25 * then["best_held_out_loss"].get<double>());
  }
}

TEST_P(StoredFilesTest, AnUnfinishedRunRefusesAnotherModel) {
  const fs::path checkpoint = folder_ / "run.checkpoint";
  WriteBytes(checkpoint, ReadBytes(stored_ / (name_ + ".checkpoint")));
  EXPECT_THAT(Refusal(Resume(stored_ / (has_tokens_ ? "tokens_other.onnx" : "model_other.onnx"),
                             checkpoint)),
              testing::HasSubstr("made with a different model"));
}

TEST_P(StoredFilesTest, TrainingStartsFromAModel) {
  Arguments command{
      "train",    model_, "--data",       samples_, "--init", stored_ / (name_ + ".tare"),
      "--epochs", "1",    "--batch-size", "4",      "-o",     quantized_};
  EXPECT_GT(TareJson(command)["steps"], 0);
}

TEST_P(StoredFilesTest, AModelIsExported) {
  TareJson({"export", stored_ / (name_ + ".tare"), "-o", folder_ / "export.onnx"});
  EXPECT_GT(fs::file_size(folder_ / "export.onnx"), 1000);
}

INSTANTIATE_TEST_SUITE_P(Kinds, StoredFilesTest, testing::Values("arrays", "photos", "tokens"));

}  // namespace
}  // namespace tare
