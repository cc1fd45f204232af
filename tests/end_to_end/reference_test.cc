// The models and ONNX Runtime's outputs come from make_testdata.py.
#include "tests/end_to_end/program.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

fs::path TestData(const std::string& name) { return "tests/end_to_end/testdata/" + name; }

struct Reference {
  const char* name;
  size_t outputs;
};

class ReferenceTest : public ProgramTest, public testing::WithParamInterface<Reference> {
 protected:
  void ExpectReferenceOutputs(const fs::path& model, double share) {
    const Json answer = TareJson({"run", model, "--data", inputs_, "-o", outputs_});
    EXPECT_EQ(answer.at("outputs").size(), GetParam().outputs);
    for (const Json& output : answer.at("outputs")) {
      const std::string name = output.at("name");
      EXPECT_TRUE(IsNear(ReadNpzArray(outputs_, name), ReadNpzArray(wanted_, name), share)) << name;
    }
  }

  const std::string name_ = GetParam().name;
  const fs::path model_ = TestData(name_ + ".onnx");
  const fs::path inputs_ = TestData(name_ + "_inputs.npz");
  const fs::path wanted_ = TestData(name_ + "_outputs.npz");
};

TEST_P(ReferenceTest, FloatMatchesOnnxRuntime) { ExpectReferenceOutputs(model_, 1e-4); }

TEST_P(ReferenceTest, Int8IsCloseToOnnxRuntimeAndEqualsItsSimulation) {
  TareJson({"calibrate", model_, "--data", inputs_, "-o", quantized_});
  // Ten steps of the output's grid, for the rounding of all layers together.
  ExpectReferenceOutputs(quantized_, 10.0 / 255);

  const fs::path simulated = folder_ / "simulated.npz";
  TareJson({"run", quantized_, "--data", inputs_, "-o", simulated, "--engine", "sim"});
  EXPECT_TRUE(ReadBytes(simulated) == ReadBytes(outputs_));
}

INSTANTIATE_TEST_SUITE_P(Models, ReferenceTest,
                         testing::Values(Reference{"windows", 4}, Reference{"arithmetic", 3},
                                         Reference{"folding", 3}, Reference{"activations", 24},
                                         Reference{"torchscript", 1}, Reference{"dynamo", 1}),
                         [](const auto& row) { return row.param.name; });

class ExternalDataTest : public ProgramTest {};

TEST_F(ExternalDataTest, CountsTowardsTheSize) {
  EXPECT_EQ(TareJson({"inspect", TestData("dynamo.onnx")}).at("bytes").get<uintmax_t>(),
            fs::file_size(TestData("dynamo.onnx")) + fs::file_size(TestData("dynamo.onnx.data")));
}

TEST_F(ExternalDataTest, IsNeverOverwritten) {
  const std::string weights = ReadBytes(TestData("dynamo.onnx.data"));
  WriteBytes(folder_ / "dynamo.onnx", ReadBytes(TestData("dynamo.onnx")));
  WriteBytes(folder_ / "dynamo.onnx.data", weights);
  EXPECT_THAT(Refusal({"calibrate", folder_ / "dynamo.onnx", "--data",
                       TestData("dynamo_inputs.npz"), "-o", folder_ / "dynamo.onnx.data"}),
              testing::HasSubstr("it exists, and is not a .tare file"));
  EXPECT_TRUE(ReadBytes(folder_ / "dynamo.onnx.data") == weights);
}

}  // namespace
}  // namespace tare
