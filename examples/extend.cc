// Trains a model to 4 bits with an observer, a quantizer, a loss and batches of its own.
//
//   extend MODEL.onnx SAMPLES.f32 OUT.tare
//
// SAMPLES.f32 holds whole inputs as raw float32, as NumPy's tofile writes them.
#include <ATen/ops/from_file.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <iostream>
#include <memory>
#include <numeric>
#include <utility>

#include "calib/api/tare_host.h"

namespace {

// Spans some multiple of the root mean square, but no more than was seen.
class RmsObserver : public tare::Observer {
 public:
  explicit RmsObserver(double multiple) : multiple_(multiple) {}

  void Observe(std::span<const float> values, const tare::Range& extremes) override {
    for (const float x : values) squares_ += double{x} * x;
    count_ += static_cast<double>(values.size());
    seen_.Include(extremes);
  }

  tare::Range Choose(const tare::GridFormat& /*format*/) const override {
    const auto reach = static_cast<float>(multiple_ * std::sqrt(squares_ / count_));
    return {std::max(seen_.min, -reach), std::min(seen_.max, reach)};
  }

  std::vector<double> Save() const override { return {squares_, count_, seen_.min, seen_.max}; }

  bool Restore(std::span<const double> state) override {
    if (state.size() != 4) return false;
    squares_ = state[0];
    count_ = state[1];
    seen_ = {static_cast<float>(state[2]), static_cast<float>(state[3])};
    return true;
  }

 private:
  double multiple_;
  double squares_ = 0;
  double count_ = 0;
  tare::Range seen_;
};

// Lets a share of the gradient through where the grid saturates.
class LeakyQuantizer : public tare::Quantizer {
 public:
  explicit LeakyQuantizer(double leak) : leak_(static_cast<float>(leak)) {}

  bool LearnsScale() const override { return false; }

  float Backward(std::span<const float> steps, const tare::StepLimits& limits,
                 std::span<float> gradient) const override {
    for (size_t i = 0; i < steps.size(); ++i) {
      if (steps[i] < limits.low || steps[i] > limits.high) gradient[i] *= leak_;
    }
    return 0;
  }

 private:
  float leak_;
};

tare::Result<at::Tensor> MeanAbsoluteError(const tare::LossInputs& inputs) {
  return inputs.outputs[0].sub(inputs.float_outputs()[0]).abs().mean();
}

class BatchesInOrder : public tare::Batches {
 public:
  explicit BatchesInOrder(const at::Tensor& samples) : batches_(samples.split(32)) {}

  int64_t count() const override { return std::ssize(batches_); }

  tare::Result<tare::TensorBatch> Get(int64_t /*epoch*/, int64_t index) override {
    return tare::TensorBatch{.inputs = {batches_[index]}};
  }

 private:
  std::vector<at::Tensor> batches_;
};

constexpr const char* kRecipe = R"(
weights = { bits = 4, method = "leaky", method_settings.leak = 0.2 }
activations = { bits = 4, observer = "rms" }
)";

tare::Status Extend(tare::Registry& registry) {
  tare::Status added = registry.AddObserver(
      "rms", {{"multiple", 5}},
      [](const tare::Settings& settings) -> tare::Result<std::unique_ptr<tare::Observer>> {
        return std::make_unique<RmsObserver>(settings.at("multiple"));
      });
  if (!added.ok()) return added;
  return registry.AddQuantizer(
      tare::Target::kWeights, "leaky", tare::GridKind::kSymmetric, {{"leak", 0.1}},
      [](const tare::Settings& settings,
         const tare::GridFormat& /*format*/) -> tare::Result<std::unique_ptr<tare::Quantizer>> {
        return std::make_unique<LeakyQuantizer>(settings.at("leak"));
      });
}

// [samples, ...shape], with 1 for each named dimension.
tare::Result<at::Tensor> ReadSamples(const std::string& path, std::vector<int64_t> shape) {
  std::ranges::replace(shape, -1, 1);
  const int64_t length = std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
  std::error_code error;
  const auto floats = static_cast<int64_t>(std::filesystem::file_size(path, error) / sizeof(float));
  if (error || floats % length != 0 || floats / length < 10) {
    return tare::Status(tare::StatusCode::kInvalidArgument,
                        path + ": it must hold ten or more whole inputs, as float32");
  }
  shape.insert(shape.begin(), floats / length);
  return at::from_file(path, /*shared=*/false, floats, at::kFloat).view(shape);
}

tare::Status Run(const std::string& onnx, const std::string& data, const std::string& output) {
  const auto float_model = tare::FloatModel::Load(onnx);
  if (!float_model.ok()) return float_model.status();
  const auto samples = ReadSamples(data, float_model->inputs()[0].shape);
  if (!samples.ok()) return samples.status();
  BatchesInOrder held_out(samples->slice(0, 0, samples->size(0) / 10));
  BatchesInOrder training(samples->slice(0, samples->size(0) / 10));

  tare::PrepareOptions options{.recipe_text = kRecipe};
  if (tare::Status added = Extend(options.registry); !added.ok()) return added;
  auto model = tare::PreparedModel::Prepare(*float_model, options);
  if (!model.ok()) return model.status();
  const auto report = model->Train(training, held_out, {.loss = MeanAbsoluteError});
  if (!report.ok()) return report.status();
  std::cout << "held-out error: " << report->initial_held_out_loss << " calibrated, "
            << report->best_held_out_loss << " trained\n";
  return model->Save(output);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: extend MODEL.onnx SAMPLES.f32 OUT.tare\n";
    return 2;
  }
  const tare::Status status = Run(argv[1], argv[2], argv[3]);
  if (status.ok()) return 0;
  std::cerr << "error: " << status.message() << '\n';
  return 2;
}
