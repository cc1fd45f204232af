// --device: with an emulated GPU, and with GPUs that cannot be used.
#include <cstdlib>
#include <filesystem>
#include <string>
#include <utility>

#include "tests/end_to_end/training_fixture.h"

namespace tare {
namespace {

using testing::HasSubstr;

constexpr const char* kWithEmulatedGpu = "tests/end_to_end/tare_with_emulated_gpu";
constexpr const char* kWithCudaGpu = "tests/end_to_end/tare_with_cuda_gpu";

class DeviceTest : public TrainTest {
 protected:
  void TearDown() override {
    for (const char* name : {"LD_LIBRARY_PATH", "FAKE_GPU_IS_RECENT", "TARE_EMULATED_GPU_BYTES"})
      unsetenv(name);
  }

  static Json OnGpu(Arguments arguments) {
    arguments.emplace_back("--json");
    const Outcome outcome = Start(kWithEmulatedGpu, std::move(arguments));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("device: cuda (emulated GPU)"));
    Json answer = Json::parse(outcome.out);
    EXPECT_EQ(answer.at("device"), "cuda");
    return answer;
  }

  // --device cuda is refused, and auto takes the CPU, for the same reason.
  void ExpectNoGpu(const char* program, const std::string& why, const char* workers = "1") {
    const Outcome refused =
        Start(program, Command("calibrate", {"--workers", workers, "--device", "cuda"}));
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, testing::ContainsRegex("--device cuda: .*" + why));
    const Outcome automatic =
        Start(program, Command("calibrate", {"--workers", workers, "--json"}));
    EXPECT_THAT(automatic.err, testing::ContainsRegex("device: cpu \\(.*" + why));
    EXPECT_EQ(Json::parse(automatic.out).at("device"), "cpu");
  }
};

TEST_F(DeviceTest, AutoTakesTheGpuAndWhatItTrainsIsWhatRuns) {
  const Json trained = OnGpu(Command("train", {"--weight-bits", "2", "--epochs", "3"}));
  EXPECT_LT(trained.at("best_held_out_loss"), trained.at("initial_held_out_loss"));

  TareJson({"run", quantized_, "--data", data_, "-o", outputs_});
  const Array on_runtime = ReadNpzArray(outputs_, "y");
  OnGpu({"run", quantized_, "--data", data_, "-o", outputs_, "--engine", "sim"});
  EXPECT_EQ(ReadNpzArray(outputs_, "y").values, on_runtime.values);
}

TEST_F(DeviceTest, EachWorkerNeedsACardOfItsOwn) {
  const Arguments train =
      Command("train", {"--weight-bits", "2", "--epochs", "1", "--workers", "2"});
  const Json on_cpu = TareJson(train);
  const Json on_gpu = OnGpu(train);
  const double initial = on_cpu.at("initial_held_out_loss");
  EXPECT_NEAR(on_gpu.at("initial_held_out_loss"), initial, 1e-3 * initial);
  // A GPU rounds its gradients, and at 2 bits one flipped weight sends a run another way.
  const double gain = initial - on_cpu.at("best_held_out_loss").get<double>();
  EXPECT_LT(on_gpu.at("best_held_out_loss"), initial - gain / 2);
  ExpectNoGpu(kWithEmulatedGpu, "1 of 3 cannot have one: worker 2: there is no GPU 2", "3");
}

TEST_F(DeviceTest, ACardThatCannotBeUsedIsExplained) {
  setenv("LD_LIBRARY_PATH", "tests/end_to_end", 1);
  ExpectNoGpu(kTare, "Fake GPU, is sm_61, and Tare needs sm_75");
  setenv("FAKE_GPU_IS_RECENT", "1", 1);
  ExpectNoGpu(kWithCudaGpu, "Fake GPU, does not work: .");
}

TEST_F(DeviceTest, RunningOutOfMemoryNamesABatchSizeThatFits) {
  // The largest tensor is the first layer's output in float64: 4,096 bytes for each sample.
  const std::filesystem::path wide = WritePerceptron(512);
  setenv("TARE_EMULATED_GPU_BYTES", "1000000", 1);
  const auto train = [&](const char* size) {
    return Start(kWithEmulatedGpu, {"train", wide, "--data", data_, "-o", quantized_, "--threads=1",
                                    "--epochs=1", "--batch-size", size});
  };
  const Outcome refused = train("400");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err,
              HasSubstr("the GPU is out of memory with batches of 400; try --batch-size 200"));
  const Outcome halved = train("200");
  EXPECT_EQ(halved.status, 0) << halved.err;
}

}  // namespace
}  // namespace tare
