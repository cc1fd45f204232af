#include "tests/host/fixture.h"

#include <ATen/ops/cat.h>

#include <cmath>
#include <random>
#include <stdexcept>

#include "calib/sim/tensors.h"
#include "calib/verify/engine.h"
#include "tare/tare_cc.h"
#include "tests/support/onnx_model.h"

namespace tare {

constexpr int64_t kBatchSize = 16;
constexpr int64_t kPixels = int64_t{3} * 6 * 6;
constexpr int64_t kClasses = 5;

namespace {

TestModel& UpToTheBatchNorm(TestModel&& model) {
  const TestModel::Attributes same{{"pads", TestModel::List{1, 1, 1, 1}}};
  return model.Input("image", {Dim::Named("batch"), 3, 6, 6})
      .Random("w1", {8, 3, 3, 3}, -0.4f, 0.4f)
      .Node("Conv", {"image", "w1"}, "conv1", same)
      .Node("Relu", {"conv1"}, "stem")
      .Random("w2", {8, 8, 3, 3}, -0.3f, 0.3f)
      .Node("Conv", {"stem", "w2"}, "conv2", same);
}

}  // namespace

std::filesystem::path WriteSmallNetwork() {
  // As in a trained network, the stored statistics are those of the data.
  const FloatModel start =
      Must(FloatModel::Load(UpToTheBatchNorm(TestModel()).Output("conv2").Write()));
  std::vector<at::Tensor> images;
  for (const TensorBatch& batch : SmallBatches(16, 0).batches) images.push_back(batch.inputs[0]);
  const at::Tensor channels = Must(start.Run({at::cat(images)}))[0].transpose(0, 1).flatten(1);
  return UpToTheBatchNorm(TestModel())
      .Random("gamma", {8}, 0.5f, 1.5f)
      .Random("beta", {8})
      .Floats("mean", {8}, Values(channels.mean(1)))
      .Floats("variance", {8}, Values(channels.var(1)))
      .Node("BatchNormalization", {"conv2", "gamma", "beta", "mean", "variance"}, "normal")
      .Node("Add", {"normal", "stem"}, "sum")
      .Node("HardSwish", {"sum"}, "active")
      .Node("MaxPool", {"active"}, "pooled",
            {{"kernel_shape", TestModel::List{2, 2}}, {"strides", TestModel::List{2, 2}}})
      .Random("w3", {12, 8, 1, 1}, -0.6f, 0.6f)
      .Node("Conv", {"pooled", "w3"}, "conv3")
      .Node("Relu", {"conv3"}, "features")
      .Node("GlobalAveragePool", {"features"}, "average")
      .Node("Flatten", {"average"}, "flat")
      .Random("w4", {12, kClasses})
      .Node("MatMul", {"flat", "w4"}, "logits")
      .Output("logits")
      .Write();
}

SmallBatches::SmallBatches(int64_t count, unsigned seed) : seed_(seed) {
  std::mt19937 random(seed);
  for (int64_t batch = 0; batch < count; ++batch) {
    std::vector<float> pixels;
    std::vector<int64_t> labels;
    for (int64_t sample = 0; sample < kBatchSize; ++sample) {
      labels.push_back(static_cast<int64_t>(random() % kClasses));
      for (int64_t i = 0; i < kPixels; ++i) {
        pixels.push_back(std::sin(static_cast<float>(i * labels.back()) / 20) +
                         static_cast<float>(random()) * 0x1p-32f - 0.5f);
      }
    }
    batches.push_back({{sim::ToTensor(pixels).view({-1, 3, 6, 6})}, sim::ToTensor(labels)});
  }
}

HostTest::HostTest() { SetTorchThreads(1); }

PreparedModel HostTest::Prepare(const std::string& recipe) const {
  return Must(PreparedModel::Prepare(float_model_, {.recipe_text = recipe, .simulate_only = true}));
}

PreparedModel HostTest::Calibrated(const std::string& recipe) {
  PreparedModel model = Prepare(recipe);
  Must(model.Calibrate(training_));
  return model;
}

std::string HostTest::BytesOf(PreparedModel& model) const {
  Must(model.Save(folder_ / "saved.tare"));
  return ReadBytes(folder_ / "saved.tare");
}

std::vector<float> HostTest::OnRuntime(PreparedModel& model, const at::Tensor& images) const {
  const std::string path = folder_ / "run.tare";
  Must(model.Save(path));
  Context context = Must(Context::Create(Must(Model::LoadFile(path)), 1));
  Must(context.Resize({{{"batch", static_cast<size_t>(images.size(0))}}}));
  Must(context.SetInput("image", Values(images)));
  Must(context.Run());
  std::vector<float> logits(images.size(0) * kClasses);
  Must(context.GetOutput("logits", logits));
  return logits;
}

std::vector<float> Values(const at::Tensor& tensor) { return sim::ToVector<float>(tensor); }

PointInfo PointOf(PreparedModel& model, const std::string& name) {
  for (const PointInfo& point : Must(model.Points())) {
    if (point.name == name) return point;
  }
  throw std::runtime_error("no point is named " + name);
}

}  // namespace tare
