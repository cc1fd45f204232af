#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "sdk/runtime/xnnpack/operator_step.h"
#include "sdk/runtime/xnnpack/packing.h"
#include "sdk/runtime/xnnpack/steps.h"
#include "sdk/runtime/xnnpack/weights_cache.h"

namespace tare::runtime::xnnpack {
namespace {

// A kernel reads the grids of a whole tile of rows, and computes the last row again for those that
// are missing. XNNPACK's own padding is too short for its tallest tiles.
constexpr size_t kSpareRows = 16;
static_assert(kSpareRows >= XNN_EXTRA_QUANTIZATION_PARAMS);

// Multiplies codes that have a grid for each row. A dynamic layer first makes them.
class HybridStep : public OperatorStep {
 public:
  HybridStep(Wiring wiring, Operator product, const Layer& layer, bool nibbles)
      : OperatorStep(std::move(wiring), std::move(product)),
        grid_(ParamsOf(layer.input(0))),
        nibbles_(nibbles) {}

  Result<size_t> Reshape() override {
    const size_t depth = input().sizes.back();
    rows_ = input().count() / depth;
    const auto reshape = nibbles_ ? xnn_reshape_fully_connected_nc_qd8_f32_qc4w
                                  : xnn_reshape_fully_connected_nc_qd8_f32_qc8w;
    TARE_RETURN_IF_ERROR(Check(reshape(op(), rows_, pool())));
    const size_t grid_bytes = (rows_ + kSpareRows) * sizeof(xnn_quantization_params);
    if (!input().is_float) return grid_bytes;
    if (quantize_ == nullptr) {
      TARE_ASSIGN_OR_RETURN(quantize_, Create(xnn_create_convert_nc_f32_qd8, /*flags=*/0));
    }
    return WithScratch(
        Check(xnn_reshape_convert_nc_f32_qd8(quantize_.get(), rows_, depth, depth, depth, pool())),
        grid_bytes + input().count() + kOverread);
  }

  Status Bind(std::byte* scratch) override {
    grids_ = reinterpret_cast<xnn_quantization_params*>(scratch);
    int8_t* codes = input().codes();
    if (input().is_float) {
      codes = reinterpret_cast<int8_t*>(grids_ + rows_ + kSpareRows);
      TARE_RETURN_IF_ERROR(
          Check(xnn_setup_convert_nc_f32_qd8(quantize_.get(), input().floats(), codes, grids_)));
    }
    const auto setup = nibbles_ ? xnn_setup_fully_connected_nc_qd8_f32_qc4w
                                : xnn_setup_fully_connected_nc_qd8_f32_qc8w;
    return Check(setup(op(), codes, output().floats(), grids_));
  }

  Status Run() override {
    if (input().is_float) {
      TARE_RETURN_IF_ERROR(Check(xnn_run_operator(quantize_.get(), pool())));
    } else {
      std::fill_n(grids_, rows_, grid_);
    }
    std::fill_n(grids_ + rows_, kSpareRows, grids_[rows_ - 1]);
    return OperatorStep::Run();
  }

 private:
  Operator quantize_;
  xnn_quantization_params grid_;
  bool nibbles_;
  size_t rows_ = 0;
  xnn_quantization_params* grids_ = nullptr;
};

// Two to a byte, the first in the lower half, each with 8 added.
constexpr uint8_t kNibbleZeroPoint = 8;

void ToNibbles(std::vector<int8_t>& codes) {
  for (size_t i = 0; i < codes.size() / 2; ++i) {
    codes[i] = static_cast<int8_t>((codes[2 * i] + kNibbleZeroPoint) |
                                   (codes[2 * i + 1] + kNibbleZeroPoint) << 4);
  }
}

class HybridLayer : public PackedLayer {
 public:
  HybridLayer(const Layer& layer, const MemoryBudget& budget) : layer_(layer), cache_(budget) {}

  size_t bytes() const override { return cache_.bytes(); }

  StepOr MakeStep(Wiring wiring) const override {
    return MakeOperatorStep<HybridStep>(std::move(wiring), CreateOperator({}), layer_, nibbles());
  }

  Status Pack() const {
    std::vector<int8_t> storage;
    std::span<const int8_t> codes = layer_.CenteredWeights(storage);
    // Packers read eight weights at a time, and so past a ragged row.
    if (nibbles() || size(1) % 8 != 0) {
      std::vector<int8_t> copy(codes.size() + kOverread);
      std::ranges::copy(codes, copy.begin());
      if (nibbles()) ToNibbles(copy);
      codes = storage = std::move(copy);
    }
    return CreateOperator(codes).status();
  }

 private:
  const schema::Tensor& weights() const { return layer_.input(Layer::kWeights); }
  size_t size(uint32_t axis) const { return static_cast<size_t>(weights().shape()->Get(axis)); }
  bool nibbles() const {
    return weights().bits() <= 4 && weights().zero_points() == nullptr && size(1) % 2 == 0;
  }

  // Once they are packed, the codes are not read.
  Result<Operator> CreateOperator(std::span<const int8_t> codes) const {
    const Bounds bounds = format::BoundsOf(layer_.node().op_as_FullyConnected()->bounds());
    const auto create = [&](auto function, auto... zero_point) {
      return Create(function, size(1), size(0), size(1), size(0), zero_point...,
                    weights().scales()->data(), codes.data(),
                    layer_.constant<float>(Layer::kBias).data(), bounds.min, bounds.max,
                    /*flags=*/0, /*code_cache=*/nullptr, cache_.provider());
    };
    return nibbles() ? create(xnn_create_fully_connected_nc_qd8_f32_qc4w, kNibbleZeroPoint)
                     : create(xnn_create_fully_connected_nc_qd8_f32_qc8w);
  }

  Layer layer_;
  WeightsCache cache_;
};

}  // namespace

PackedLayerOr PackHybrid(const Layer& layer, const MemoryBudget& budget) {
  TARE_RETURN_IF_ERROR(CheckAddressable(layer, /*groups=*/1));
  auto packed = std::make_unique<HybridLayer>(layer, budget);
  TARE_RETURN_IF_ERROR(CheckPacked(layer, packed->Pack(), *packed, budget));
  return packed;
}

}  // namespace tare::runtime::xnnpack
