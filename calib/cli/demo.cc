#include <memory>
#include <string>

#include "calib/cli/commands.h"
#include "tools/cpp/runfiles/runfiles.h"

namespace tare::cli {

Result<Answer> Demo(const Options& options) {
  using bazel::tools::cpp::runfiles::Runfiles;
  const std::unique_ptr<Runfiles> files(Runfiles::Create(options.program));
  if (files == nullptr) {
    return IoError(
        "the demo's model and data are not beside this program; run `./tare demo` in a checkout");
  }
  Options demo = options;
  demo.model = files->Rlocation("tare/examples/fashion_mnist/model.onnx");
  demo.data = files->Rlocation("fashion_mnist/train-images-idx3-ubyte.gz");
  demo.eval_data = files->Rlocation("fashion_mnist/t10k-images-idx3-ubyte.gz");

  TARE_ASSIGN_OR_RETURN(Answer answer, Calibrate(demo));
  answer.text = "A small CNN for Fashion-MNIST, from float to int8.\n" + answer.text +
                "\nFor your own model: tare calibrate MODEL.onnx --data DATA -o MODEL.tare\n";
  return answer;
}

}  // namespace tare::cli
