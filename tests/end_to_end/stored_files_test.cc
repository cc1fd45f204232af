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
  const fs::path samples_ = stored_ / (has_photos_ ? "photos" : "arrays.npz");
};

TEST_P(StoredFilesTest, AModelGivesTheOutputsThatItGaveThen) {
  TareJson({"run", stored_ / (name_ + ".tare"), "--data", stored_ / "arrays.npz", "-o", outputs_});
  EXPECT_EQ(ReadNpzArray(outputs_, "logits").values,
            ReadNpzArray(stored_ / (name_ + "_outputs.npz"), "logits").values);
}

TEST_P(StoredFilesTest, AnUnfinishedRunResumes) {
  const fs::path checkpoint = folder_ / "run.checkpoint";
  WriteBytes(checkpoint, ReadBytes(stored_ / (name_ + ".checkpoint")));
  Arguments command{"train",
                    stored_ / "model.onnx",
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

INSTANTIATE_TEST_SUITE_P(Kinds, StoredFilesTest, testing::Values("arrays", "photos"));

}  // namespace
}  // namespace tare
