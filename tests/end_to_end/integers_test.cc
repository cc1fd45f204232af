// tests/exports/test_integers.py compares each operator on integers with ONNX Runtime.
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "tests/end_to_end/program.h"
#include "tests/support/onnx_model.h"

namespace tare {
namespace {

// Hashes an id to a row of an embedding, and then chooses a class.
class HashedEmbeddingTest : public ProgramTest {
 protected:
  static constexpr int64_t kSamples = 64;

  HashedEmbeddingTest() {
    // A float32 holds none of them exactly.
    for (int64_t i = 0; i < kSamples; ++i) ids_.push_back((int64_t{1} << 40) + 1 + 1234 * i);
    WriteNpz(data_, {{"id", Array::OfIntegers({kSamples}, ids_), "<i8"}});
  }

  void ExpectRightRows(const std::filesystem::path& model, const char* engine) {
    const Json answer =
        TareJson({"run", model, "--data", data_, "-o", outputs_, "--engine", engine});
    EXPECT_EQ(answer["outputs"][1]["type"], "int64");
    std::vector<float> rows;
    rows.reserve(ids_.size());
    for (const int64_t id : ids_) rows.push_back(static_cast<float>(id * 7919 % 1000));
    EXPECT_EQ(ReadNpzArray(outputs_, "row").values, rows) << engine;
  }

  std::vector<int64_t> ids_;
  const std::filesystem::path model_ = TestModel()
                                           .Integers("id", {Dim::Named("batch")})
                                           .Ints("prime", {}, {7919})
                                           .Ints("rows", {}, {1000})
                                           .Random("table", {1000, 8})
                                           .Random("w1", {8, 16})
                                           .Random("w2", {16, 3})
                                           .Node("Mul", {"id", "prime"}, "product")
                                           .Node("Mod", {"product", "rows"}, "row")
                                           .Node("Gather", {"table", "row"}, "embedded")
                                           .Node("MatMul", {"embedded", "w1"}, "hidden")
                                           .Node("Relu", {"hidden"}, "active")
                                           .Node("MatMul", {"active", "w2"}, "scores")
                                           .Node("ArgMax", {"scores"}, "best", {{"axis", 1}})
                                           .Output("scores")
                                           .Output("row")
                                           .Output("best")
                                           .Write();
};

TEST_F(HashedEmbeddingTest, ChoosesTheRightRowsInEveryEngine) {
  ExpectRightRows(model_, "float");
  const Array in_float = ReadNpzArray(outputs_, "scores");
  TareJson({"calibrate", model_, "--data", data_, "-o", quantized_});
  ExpectRightRows(quantized_, "sim");
  ExpectRightRows(quantized_, "runtime");
  EXPECT_TRUE(IsNear(ReadNpzArray(outputs_, "scores"), in_float, 0.02));
  setenv("TARE_KIT", "tools/cross/kit", /*overwrite=*/1);
  TareJson({"validate", quantized_, "--data", data_, "--on", "host"});
}

TEST_F(HashedEmbeddingTest, GoesThroughEveryMethod) {
  const std::filesystem::path recipe = folder_ / "recipe.toml";
  WriteBytes(
      recipe,
      "extends = 'best'\ncalibration.reconstruction_steps = 5\ncalibration.scale_search = true\n");
  for (Arguments command :
       {Arguments{"calibrate", "--recipe", recipe, "--weight-bits", "4", "--report",
                  folder_ / "report.html"},
        Arguments{"calibrate", "--max-size", "11000"},
        Arguments{"train", "--weight-bits", "4", "--epochs", "1", "--batch-size", "8"}}) {
    SCOPED_TRACE(command[1]);
    command.insert(command.end(), {model_, "--data", data_, "-o", quantized_});
    TareJson(command);
    ExpectRightRows(quantized_, "runtime");
  }
}

TEST_F(HashedEmbeddingTest, RefusesWhatIsNoInt64) {
  WriteNpz(data_, {{"id", Array::OfIntegers({1}, {-1}), "<u8"}});
  EXPECT_THAT(Refusal({"run", model_, "--data", data_, "-o", outputs_}),
              testing::HasSubstr("a number that input 'id' cannot take"));
}

}  // namespace
}  // namespace tare
