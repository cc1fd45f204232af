#include <memory>
#include <utility>

#include "sdk/runtime/xnnpack/operator_step.h"
#include "sdk/runtime/xnnpack/steps.h"

namespace tare::runtime::xnnpack {
namespace {

class ConvStep : public OperatorStep {
 public:
  using OperatorStep::OperatorStep;

  Result<size_t> Reshape() override {
    // A channel affine has any rank. For its 1x1 window, any split of the
    // pixels into an image will do.
    const Sizes& sizes = input().sizes;
    const auto from_end = [&](size_t n) { return n < sizes.size() ? sizes.rbegin()[n] : 1; };
    const size_t width = from_end(1);
    const size_t height = from_end(2);
    const size_t batch = input().count() / (height * width * sizes.back());
    size_t scratch = 0;
    size_t alignment = 0;
    TARE_RETURN_IF_ERROR(Check(xnn_reshape_convolution2d_nhwc_qs8_qc8w(
        op(), batch, height, width, &scratch, &alignment, nullptr, nullptr, pool())));
    return scratch;
  }

  Status Bind(std::byte* scratch) override {
    return Check(xnn_setup_convolution2d_nhwc_qs8_qc8w(op(), scratch, input().data, output().data));
  }
};

class FullyConnectedStep : public OperatorStep {
 public:
  using OperatorStep::OperatorStep;

  Result<size_t> Reshape() override {
    const size_t rows = input().count() / input().sizes.back();
    return WithScratch(Check(xnn_reshape_fully_connected_nc_qs8_qc8w(op(), rows, pool())));
  }

  Status Bind(std::byte* /*scratch*/) override {
    return Check(xnn_setup_fully_connected_nc_qs8_qc8w(op(), input().data, output().data));
  }
};

StepOr MakeConv(const Window2d& window, size_t groups, const schema::Bounds* bounds,
                const Layer& layer, Wiring wiring) {
  const schema::Tensor& weights = layer.input(Layer::kWeights);
  const size_t outputs = format::SpanOf(weights.shape()).front();
  const size_t group_inputs = format::SpanOf(weights.shape()).back();
  const AffineParams x = layer.input_grid();
  const AffineParams y = Bounded(layer.output_grid(), format::BoundsOf(bounds));
  const auto& [height, width] = window;
  xnn_operator_t op = nullptr;
  TARE_RETURN_IF_ERROR(Check(xnn_create_convolution2d_nhwc_qs8_qc8w(
      height.pad_before, width.pad_after, height.pad_after, width.pad_before, height.size,
      width.size, height.stride, width.stride, height.dilation, width.dilation, groups,
      group_inputs, outputs / groups, group_inputs * groups, outputs,
      static_cast<int8_t>(x.zero_point), x.scale, weights.scales()->data(),
      layer.constant<int8_t>(Layer::kWeights).data(), layer.constant<int32_t>(Layer::kBias).data(),
      static_cast<int8_t>(y.zero_point), y.scale, static_cast<int8_t>(y.min),
      static_cast<int8_t>(y.max), /*flags=*/0, nullptr, nullptr, &op)));
  return std::make_unique<ConvStep>(std::move(wiring), op);
}

}  // namespace

StepOr MakeStep(const schema::Conv& op, const Layer& layer, Wiring wiring) {
  return MakeConv(format::WindowOf(*op.window()), op.groups(), op.bounds(), layer,
                  std::move(wiring));
}

StepOr MakeStep(const schema::ChannelAffine& op, const Layer& layer, Wiring wiring) {
  const size_t channels = layer.constant<int32_t>(Layer::kBias).size();
  return MakeConv(Window2d{}, channels, op.bounds(), layer, std::move(wiring));
}

StepOr MakeStep(const schema::FullyConnected& op, const Layer& layer, Wiring wiring) {
  const schema::Tensor& weights = layer.input(Layer::kWeights);
  const size_t outputs = weights.shape()->Get(0);
  const size_t inputs = weights.shape()->Get(1);
  const AffineParams x = layer.input_grid();
  const AffineParams y = Bounded(layer.output_grid(), format::BoundsOf(op.bounds()));
  xnn_operator_t created = nullptr;
  TARE_RETURN_IF_ERROR(Check(xnn_create_fully_connected_nc_qs8_qc8w(
      inputs, outputs, inputs, outputs, static_cast<int8_t>(x.zero_point), x.scale,
      weights.scales()->data(), layer.constant<int8_t>(Layer::kWeights).data(),
      layer.constant<int32_t>(Layer::kBias).data(), static_cast<int8_t>(y.zero_point), y.scale,
      static_cast<int8_t>(y.min), static_cast<int8_t>(y.max), /*flags=*/0, nullptr, nullptr,
      &created)));
  return std::make_unique<FullyConnectedStep>(std::move(wiring), created);
}

}  // namespace tare::runtime::xnnpack
