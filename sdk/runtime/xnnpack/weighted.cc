#include <algorithm>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "sdk/runtime/xnnpack/operator_step.h"
#include "sdk/runtime/xnnpack/packing.h"
#include "sdk/runtime/xnnpack/steps.h"
#include "sdk/runtime/xnnpack/weights_cache.h"

namespace tare::runtime::xnnpack {
namespace {

// Chooses while compiling, so that a program with one type does not link the other's kernels.
template <typename Element>
consteval auto For(auto in_float, auto in_int8) {
  if constexpr (std::is_same_v<Element, float>) {
    return in_float;
  } else {
    return in_int8;
  }
}

template <typename Element>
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
    const auto reshape =
        For<Element>(xnn_reshape_convolution2d_nhwc_f32, xnn_reshape_convolution2d_nhwc_qs8_qc8w);
    TARE_RETURN_IF_ERROR(
        Check(reshape(op(), batch, height, width, &scratch, &alignment, nullptr, nullptr, pool())));
    return scratch;
  }

  Status Bind(std::byte* scratch) override {
    const auto setup =
        For<Element>(xnn_setup_convolution2d_nhwc_f32, xnn_setup_convolution2d_nhwc_qs8_qc8w);
    return Check(
        setup(op(), scratch, input().template as<Element>(), output().template as<Element>()));
  }
};

template <typename Element>
class FullyConnectedStep : public OperatorStep {
 public:
  using OperatorStep::OperatorStep;

  Result<size_t> Reshape() override {
    const size_t rows = input().count() / input().sizes.back();
    const auto reshape =
        For<Element>(xnn_reshape_fully_connected_nc_f32, xnn_reshape_fully_connected_nc_qs8_qc8w);
    return WithScratch(Check(reshape(op(), rows, pool())));
  }

  Status Bind(std::byte* /*scratch*/) override {
    const auto setup =
        For<Element>(xnn_setup_fully_connected_nc_f32, xnn_setup_fully_connected_nc_qs8_qc8w);
    return Check(setup(op(), input().template as<Element>(), output().template as<Element>()));
  }
};

// Any layer with weights, as a convolution.
struct Geometry {
  Window2d window;
  size_t groups = 1;
  size_t group_inputs = 0;
  size_t outputs = 0;
  Bounds bounds;
};

Geometry GeometryOf(const Layer& layer) {
  const auto shape = format::SpanOf(layer.input(Layer::kWeights).shape());
  Geometry geometry{.group_inputs = static_cast<size_t>(shape.back()),
                    .outputs = static_cast<size_t>(shape.front())};
  if (const schema::Conv* conv = layer.node().op_as_Conv()) {
    geometry.window = format::WindowOf(*conv->window());
    geometry.groups = conv->groups();
    geometry.bounds = format::BoundsOf(conv->bounds());
  } else if (const schema::ChannelAffine* affine = layer.node().op_as_ChannelAffine()) {
    geometry.groups = geometry.outputs;
    geometry.bounds = format::BoundsOf(affine->bounds());
  } else {
    geometry.bounds = format::BoundsOf(layer.node().op_as_FullyConnected()->bounds());
  }
  return geometry;
}

// With VNNI, XNNPACK packs a matrix eight weights at a time, and so reads past a ragged row.
const int8_t* WeightsToPack(const Layer& layer, const Geometry& geometry,
                            std::vector<int8_t>& storage) {
  const std::span<const int8_t> weights = layer.CenteredWeights(storage);
  const bool is_matrix = geometry.window.height.size == 1 && geometry.window.width.size == 1;
  if (!is_matrix || geometry.group_inputs % 8 == 0) return weights.data();
  std::vector<int8_t> padded(weights.size() + kOverread);
  std::ranges::copy(weights, padded.begin());
  storage = std::move(padded);
  return storage.data();
}

template <typename Element, bool kIsConv>
class XnnpackLayer : public PackedLayer {
 public:
  XnnpackLayer(const Layer& layer, const MemoryBudget& budget)
      : layer_(layer), geometry_(GeometryOf(layer)), cache_(budget) {}

  static PackedLayerOr Pack(const Layer& layer, const MemoryBudget& budget) {
    TARE_RETURN_IF_ERROR(CheckAddressable(layer, GeometryOf(layer).groups));
    auto packed = std::make_unique<XnnpackLayer>(layer, budget);
    TARE_RETURN_IF_ERROR(CheckPacked(layer, packed->CreateOperator().status(), *packed, budget));
    return packed;
  }

  size_t bytes() const override { return cache_.bytes(); }

  StepOr MakeStep(Wiring wiring) const override {
    using Kind = std::conditional_t<kIsConv, ConvStep<Element>, FullyConnectedStep<Element>>;
    return MakeOperatorStep<Kind>(std::move(wiring), CreateOperator());
  }

 private:
  // The first call packs the weights.
  Result<Operator> CreateOperator() const {
    const auto& [window, groups, group_inputs, outputs, bounds] = geometry_;
    if constexpr (kIsConv) {
      const auto& [height, width] = window;
      return CreateInOwnType(
          For<Element>(xnn_create_convolution2d_nhwc_f32, xnn_create_convolution2d_nhwc_qs8_qc8w),
          height.pad_before, width.pad_after, height.pad_after, width.pad_before, height.size,
          width.size, height.stride, width.stride, height.dilation, width.dilation, groups,
          group_inputs, outputs / groups, group_inputs * groups, outputs);
    } else {
      return CreateInOwnType(
          For<Element>(xnn_create_fully_connected_nc_f32, xnn_create_fully_connected_nc_qs8_qc8w),
          group_inputs, outputs, group_inputs, outputs);
    }
  }

  // `create` takes `sizes` first, and then what depends on the type.
  Result<Operator> CreateInOwnType(auto create, auto... sizes) const {
    const Bounds& bounds = geometry_.bounds;
    if constexpr (std::is_same_v<Element, float>) {
      return Create(create, sizes..., layer_.constant<float>(Layer::kWeights).data(),
                    layer_.constant<float>(Layer::kBias).data(), bounds.min, bounds.max,
                    /*flags=*/0, /*code_cache=*/nullptr, cache_.provider());
    } else {
      const AffineParams x = layer_.input_grid();
      const AffineParams y = Bounded(layer_.output_grid(), bounds);
      std::vector<int8_t> storage;
      return Create(
          create, sizes..., static_cast<int8_t>(x.zero_point), x.scale,
          layer_.input(Layer::kWeights).scales()->data(), WeightsToPack(layer_, geometry_, storage),
          layer_.constant<int32_t>(Layer::kBias).data(), static_cast<int8_t>(y.zero_point), y.scale,
          static_cast<int8_t>(y.min), static_cast<int8_t>(y.max), /*flags=*/0,
          /*code_cache=*/nullptr, cache_.provider());
    }
  }

  Layer layer_;
  Geometry geometry_;
  WeightsCache cache_;
};

}  // namespace

template <typename Element>
PackedLayerOr PackConv(const Layer& layer, const MemoryBudget& budget) {
  return XnnpackLayer<Element, true>::Pack(layer, budget);
}

template <typename Element>
PackedLayerOr PackFullyConnected(const Layer& layer, const MemoryBudget& budget) {
  return XnnpackLayer<Element, false>::Pack(layer, budget);
}

template PackedLayerOr PackConv<int8_t>(const Layer& layer, const MemoryBudget& budget);
template PackedLayerOr PackConv<float>(const Layer& layer, const MemoryBudget& budget);
template PackedLayerOr PackFullyConnected<int8_t>(const Layer& layer, const MemoryBudget& budget);
template PackedLayerOr PackFullyConnected<float>(const Layer& layer, const MemoryBudget& budget);

}  // namespace tare::runtime::xnnpack
