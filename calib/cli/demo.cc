#include <fmt/format.h>

#include <memory>
#include <string>

#include "calib/base/messages.h"
#include "calib/base/text.h"
#include "calib/cli/allocator.h"
#include "calib/cli/commands.h"
#include "calib/cli/summary.h"
#include "tools/cpp/runfiles/runfiles.h"

namespace tare::cli {
namespace {

constexpr int64_t kTrainingSteps = 400;

Result<QuantizationOutcome> TrainAtFourBits(Options options) {
  options.output.clear();
  options.recipe = {.weight_bits = 4, .activation_bits = 4, .epochs = 1};
  // The device has been named, and one epoch needs no log.
  options.call.callbacks.on_message = [](MessageKind kind, std::string_view text) {
    if (kind != MessageKind::kInfo) PrintMessage(kind, text);
  };
  return tare::Train(options,
                     {.on_start = KeepAllFreedMemory, .most_steps_per_epoch = kTrainingSteps},
                     options.call);
}

std::vector<std::string> Row(const std::string& name, const QuantizationOutcome& outcome) {
  const Assessment& found = outcome.assessment;
  return {name,
          FormatBytes(outcome.after.bytes),
          FormatMilliseconds(outcome.after.median_ms.value()),
          FormatShare(found.top1.value()),
          FormatShare(found.agreement.value()),
          fmt::format("{} of {}", found.mismatches, FormatCount(found.values, "value"))};
}

}  // namespace

Result<Answer> Demo(const Options& options) {
  using bazel::tools::cpp::runfiles::Runfiles;
  const std::unique_ptr<Runfiles> files(Runfiles::Create(options.program));
  if (files == nullptr) {
    return IoError(
        "the demo's model and data are not beside this program; run `./tare demo` in a checkout");
  }
  Options demo = options;
  demo.model.path = files->Rlocation("tare/examples/fashion_mnist/model.onnx");
  demo.data.path = files->Rlocation("fashion_mnist/train-images-idx3-ubyte.gz");
  demo.eval_data = files->Rlocation("fashion_mnist/t10k-images-idx3-ubyte.gz");

  KeepFreedMemory();
  TARE_ASSIGN_OR_RETURN(const QuantizationOutcome int8, tare::Calibrate(demo, {}, demo.call));
  TARE_ASSIGN_OR_RETURN(const QuantizationOutcome trained, TrainAtFourBits(demo));

  Answer answer = Present(int8);
  answer.json["qat"] = Present(trained).json;
  answer.text = fmt::format(
      "A small CNN for Fashion-MNIST, measured on {}.\n\n{}\n"
      "int8 was calibrated on {}. The 4-bit model was trained for {}, without labels.\n"
      "Latency is that of the device runtime, on one thread.\n{}\n"
      "For your own model: tare calibrate MODEL.onnx --data DATA -o MODEL.tare\n",
      FormatCount(int8.assessment.samples, "test image"),
      FormatTable({{"", "size", "latency", "top-1", "same as float", "runtime differs from sim"},
                   {"float", FormatBytes(int8.before.bytes),
                    FormatMilliseconds(int8.before.median_ms.value()),
                    FormatShare(int8.assessment.float_top1.value())},
                   Row("int8", int8),
                   Row("4-bit QAT (W4A4)", trained)}),
      FormatCount(int8.calibration_samples, "sample"), FormatCount(kTrainingSteps, "step"),
      options.output.empty()
          ? ""
          : fmt::format("Wrote the int8 model to {}\n", options.output.string()));
  return answer;
}

}  // namespace tare::cli
