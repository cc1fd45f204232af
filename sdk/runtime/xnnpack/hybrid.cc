#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "sdk/runtime/xnnpack/operator_step.h"
#include "sdk/runtime/xnnpack/packing.h"
#include "sdk/runtime/xnnpack/row_codes.h"
#include "sdk/runtime/xnnpack/steps.h"
#include "sdk/runtime/xnnpack/weights_cache.h"

namespace tare::runtime::xnnpack {
namespace {

template <bool kNibbles>
class HybridStep : public OperatorStep {
 public:
  HybridStep(Wiring wiring, Operator product, const Layer& layer)
      : OperatorStep(std::move(wiring), std::move(product)), rows_(layer, input()) {}

  Result<size_t> Reshape() override {
    TARE_ASSIGN_OR_RETURN(const size_t scratch, rows_.Reshape(pool()));
    const auto reshape = kNibbles ? xnn_reshape_fully_connected_nc_qd8_f32_qc4w
                                  : xnn_reshape_fully_connected_nc_qd8_f32_qc8w;
    return WithScratch(Check(reshape(op(), rows_.rows(), pool())), scratch);
  }

  Status Bind(std::byte* scratch) override {
    TARE_RETURN_IF_ERROR(rows_.Bind(scratch));
    const auto setup = kNibbles ? xnn_setup_fully_connected_nc_qd8_f32_qc4w
                                : xnn_setup_fully_connected_nc_qd8_f32_qc8w;
    return Check(setup(op(), rows_.codes(), output().floats(),
                       reinterpret_cast<const xnn_quantization_params*>(rows_.grids())));
  }

  Status Run() override {
    TARE_RETURN_IF_ERROR(rows_.Run(pool()));
    return OperatorStep::Run();
  }

 private:
  RowCodes rows_;
};

// Two to a byte, the first in the lower half, each with 8 added.
constexpr uint8_t kNibbleZeroPoint = 8;

void ToNibbles(std::vector<int8_t>& codes) {
  for (size_t i = 0; i < codes.size() / 2; ++i) {
    codes[i] = static_cast<int8_t>((codes[2 * i] + kNibbleZeroPoint) |
                                   (codes[2 * i + 1] + kNibbleZeroPoint) << 4);
  }
}

template <bool kNibbles>
class HybridLayer : public PackedLayer {
 public:
  HybridLayer(const Layer& layer, const MemoryBudget& budget) : layer_(layer), cache_(budget) {}

  size_t bytes() const override { return cache_.bytes(); }

  StepOr MakeStep(Wiring wiring) const override {
    return MakeOperatorStep<HybridStep<kNibbles>>(std::move(wiring), CreateOperator({}), layer_);
  }

  Status Pack() const {
    std::vector<int8_t> storage;
    std::span<const int8_t> codes = layer_.CenteredWeights(storage);
    // Packers read eight weights at a time, and so past a ragged row.
    if (kNibbles || size(1) % 8 != 0) {
      std::vector<int8_t> copy(codes.size() + kOverread);
      std::ranges::copy(codes, copy.begin());
      if (kNibbles) ToNibbles(copy);
      codes = storage = std::move(copy);
    }
    return CreateOperator(codes).status();
  }

 private:
  const schema::Tensor& weights() const { return layer_.input(Layer::kWeights); }
  size_t size(uint32_t axis) const { return static_cast<size_t>(weights().shape()->Get(axis)); }

  // Once they are packed, the codes are not read.
  Result<Operator> CreateOperator(std::span<const int8_t> codes) const {
    const Bounds bounds = format::BoundsOf(layer_.node().op_as_FullyConnected()->bounds());
    const auto create = [&](auto function, auto... zero_point) {
      return Create(function, size(1), size(0), size(1), size(0), zero_point...,
                    weights().scales()->data(), codes.data(),
                    layer_.constant<float>(Layer::kBias).data(), bounds.min, bounds.max,
                    /*flags=*/0, /*code_cache=*/nullptr, cache_.provider());
    };
    if constexpr (kNibbles) {
      return create(xnn_create_fully_connected_nc_qd8_f32_qc4w, kNibbleZeroPoint);
    } else {
      return create(xnn_create_fully_connected_nc_qd8_f32_qc8w);
    }
  }

  Layer layer_;
  WeightsCache cache_;
};

}  // namespace

template <int kBits>
PackedLayerOr PackHybrid(const Layer& layer, const MemoryBudget& budget) {
  TARE_RETURN_IF_ERROR(CheckAddressable(layer, /*groups=*/1));
  auto packed = std::make_unique<HybridLayer<kBits == 4>>(layer, budget);
  TARE_RETURN_IF_ERROR(CheckPacked(layer, packed->Pack(), *packed, budget));
  return packed;
}

template PackedLayerOr PackHybrid<4>(const Layer& layer, const MemoryBudget& budget);
template PackedLayerOr PackHybrid<8>(const Layer& layer, const MemoryBudget& budget);

}  // namespace tare::runtime::xnnpack
