#include <cmath>
#include <iterator>

#include "tests/end_to_end/program.h"
#include "tests/support/onnx_model.h"

namespace tare {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

class ErrorsTest : public ProgramTest {
 protected:
  const fs::path model_ =
      TestModel().Input("x", {1, 2}).Node("Log", {"x"}, "y").Output("y").Write();
};

TEST_F(ErrorsTest, BadUsageIsExplained) {
  WriteNpz(data_, {{"x", {{1, 2}, {1, 2}}}});
  const struct {
    Arguments arguments;
    const char* want;
  } cases[] = {
      {{"quantize"}, "'quantize' is not a command; the commands are demo, inspect, calibrate"},
      {{"eval", model_}, "--data is required, or else --metric-command; see `tare eval --help`"},
      {{"inspect", model_, "--dim", "n=1", "--dim", "n=2"}, "'n' is set to both 1 and 2"},
      {{"inspect", folder_ / "gone.onnx"}, "gone.onnx: cannot read it"},
      {{"eval", data_, "--data", model_}, "data.npz: this is a NumPy archive"},
      {{"eval", model_, "--data", data_}, "data.npz: the data has no labels"},
      {{"eval", model_, "--data", data_, "--engine", "sim"}, "needs a .tare file"},
      {{"run", model_, "--data", data_, "-o", data_}, "it is the input"},
      {{"run", model_, "--data", data_, "-o", folder_ / "y.npy"}, "end its name in .npz"},
  };
  for (const auto& c : cases) EXPECT_THAT(Refusal(c.arguments), HasSubstr(c.want));
}

TEST_F(ErrorsTest, UnsupportedNodesAreListedBeforeDataIsRead) {
  const fs::path model = TestModel()
                             .Input("x", {1, 2, 2})
                             .Node("Unique", {"x"}, "a")
                             .Node("Det", {"a"}, "y")
                             .Output("y")
                             .Write();
  EXPECT_THAT(Refusal({"calibrate", model, "--data", folder_ / "gone.npz", "-o", quantized_}),
              AllOf(HasSubstr("'a_node' (Unique)"), HasSubstr("'y_node' (Det)")));
}

TEST_F(ErrorsTest, ALateNanIsNamedAndTheEarlierOutputSurvives) {
  WriteNpz(data_, {{"x", {{3, 2}, {1, 2, 3, 4, 5, NAN}}}});
  WriteBytes(outputs_, "earlier");
  EXPECT_THAT(Refusal({"run", model_, "--data", data_, "-o", outputs_, "--batch-size", "1"}),
              HasSubstr("data.npz: sample 2 of array 'x': it holds NaN"));
  EXPECT_EQ(ReadBytes(outputs_), "earlier");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 2) << "a partial file is left";
}

TEST_F(ErrorsTest, AnInfinityInsideTheModelIsNamedAndTheEarlierOutputSurvives) {
  WriteNpz(data_, {{"x", {{3, 2}, {1, 2, 3, 0, 5, 6}}}});
  WriteBytes(quantized_, "earlier");
  EXPECT_THAT(Refusal({"calibrate", model_, "--data", data_, "-o", quantized_}),
              HasSubstr("data.npz: sample 1: tensor 'y'"));
  EXPECT_EQ(ReadBytes(quantized_), "earlier");
}

}  // namespace
}  // namespace tare
