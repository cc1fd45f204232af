#include <memory>
#include <utility>
#include <vector>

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
    const auto reshape = input().is_float ? xnn_reshape_convolution2d_nhwc_f32
                                          : xnn_reshape_convolution2d_nhwc_qs8_qc8w;
    TARE_RETURN_IF_ERROR(
        Check(reshape(op(), batch, height, width, &scratch, &alignment, nullptr, nullptr, pool())));
    return scratch;
  }

  Status Bind(std::byte* scratch) override {
    return Check(input().is_float ? xnn_setup_convolution2d_nhwc_f32(
                                        op(), scratch, input().floats(), output().floats())
                                  : xnn_setup_convolution2d_nhwc_qs8_qc8w(
                                        op(), scratch, input().codes(), output().codes()));
  }
};

class FullyConnectedStep : public OperatorStep {
 public:
  using OperatorStep::OperatorStep;

  Result<size_t> Reshape() override {
    const size_t rows = input().count() / input().sizes.back();
    const auto reshape = input().is_float ? xnn_reshape_fully_connected_nc_f32
                                          : xnn_reshape_fully_connected_nc_qs8_qc8w;
    return WithScratch(Check(reshape(op(), rows, pool())));
  }

  Status Bind(std::byte* /*scratch*/) override {
    return Check(
        input().is_float
            ? xnn_setup_fully_connected_nc_f32(op(), input().floats(), output().floats())
            : xnn_setup_fully_connected_nc_qs8_qc8w(op(), input().codes(), output().codes()));
  }
};

// Calls `create` with XNNPACK's function for the layer's type, and the arguments
// that depend on the type. XNNPACK copies the weights.
Status Create(const auto& create, auto in_float, auto in_integers, const Layer& layer,
              const Bounds& bounds) {
  if (layer.is_float()) {
    return create(in_float, layer.constant<float>(Layer::kWeights).data(),
                  layer.constant<float>(Layer::kBias).data(), bounds.min, bounds.max);
  }
  const AffineParams x = layer.input_grid();
  const AffineParams y = Bounded(layer.output_grid(), bounds);
  std::vector<int8_t> storage;
  return create(in_integers, static_cast<int8_t>(x.zero_point), x.scale,
                layer.input(Layer::kWeights).scales()->data(),
                layer.CenteredWeights(storage).data(), layer.constant<int32_t>(Layer::kBias).data(),
                static_cast<int8_t>(y.zero_point), y.scale, static_cast<int8_t>(y.min),
                static_cast<int8_t>(y.max));
}

StepOr MakeConv(const Window2d& window, size_t groups, const Bounds& bounds, const Layer& layer,
                Wiring wiring) {
  const schema::Tensor& weights = layer.input(Layer::kWeights);
  const size_t outputs = format::SpanOf(weights.shape()).front();
  const size_t group_inputs = format::SpanOf(weights.shape()).back();
  xnn_operator_t op = nullptr;
  const auto create = [&](auto function, auto... numbers) {
    const auto& [height, width] = window;
    return Check(function(height.pad_before, width.pad_after, height.pad_after, width.pad_before,
                          height.size, width.size, height.stride, width.stride, height.dilation,
                          width.dilation, groups, group_inputs, outputs / groups,
                          group_inputs * groups, outputs, numbers..., /*flags=*/0, nullptr, nullptr,
                          &op));
  };
  TARE_RETURN_IF_ERROR(Create(create, xnn_create_convolution2d_nhwc_f32,
                              xnn_create_convolution2d_nhwc_qs8_qc8w, layer, bounds));
  return std::make_unique<ConvStep>(std::move(wiring), op);
}

}  // namespace

StepOr MakeStep(const schema::Conv& op, const Layer& layer, Wiring wiring) {
  return MakeConv(format::WindowOf(*op.window()), op.groups(), format::BoundsOf(op.bounds()), layer,
                  std::move(wiring));
}

StepOr MakeStep(const schema::ChannelAffine& op, const Layer& layer, Wiring wiring) {
  const size_t channels = layer.input(Layer::kBias).shape()->Get(0);
  return MakeConv(Window2d{}, channels, format::BoundsOf(op.bounds()), layer, std::move(wiring));
}

StepOr MakeStep(const schema::FullyConnected& op, const Layer& layer, Wiring wiring) {
  const schema::Tensor& weights = layer.input(Layer::kWeights);
  const size_t outputs = weights.shape()->Get(0);
  const size_t inputs = weights.shape()->Get(1);
  xnn_operator_t created = nullptr;
  const auto create = [&](auto function, auto... numbers) {
    return Check(function(inputs, outputs, inputs, outputs, numbers..., /*flags=*/0, nullptr,
                          nullptr, &created));
  };
  TARE_RETURN_IF_ERROR(Create(create, xnn_create_fully_connected_nc_f32,
                              xnn_create_fully_connected_nc_qs8_qc8w, layer,
                              format::BoundsOf(op.bounds())));
  return std::make_unique<FullyConnectedStep>(std::move(wiring), created);
}

}  // namespace tare::runtime::xnnpack
