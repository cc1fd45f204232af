#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>

#include "sdk/arith/wide_vectors.h"
#include "sdk/runtime/kernels/block.h"
#include "sdk/runtime/kernels/broadcast.h"
#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

// Empty for a PRelu.
std::optional<Function> FunctionOf(const schema::Node& node) {
  switch (node.op_type()) {
    case schema::Op::Add:
      return Function::kAdd;
    case schema::Op::Subtract:
      return Function::kSubtract;
    case schema::Op::Multiply:
      return Function::kMultiply;
    case schema::Op::Minimum:
      return Function::kMin;
    case schema::Op::Maximum:
      return Function::kMax;
    case schema::Op::Pairwise:
      return static_cast<Function>(node.op_as_Pairwise()->function());
    default:
      return std::nullopt;
  }
}

// Computes in float, and converts codes on the way in and out.
class BinaryStep : public BroadcastStep {
 public:
  BinaryStep(Wiring wiring, const Layer& layer, const Bounds& bounds)
      : BroadcastStep(std::move(wiring)), function_(FunctionOf(layer.node())), bounds_(bounds) {
    if (layer.is_float()) return;
    input_grids_ = {layer.input_grid(0), layer.input_grid(1)};
    output_grid_ = Bounded(layer.output_grid(), bounds);
  }

  Status Run() override {
    ForEachTile([this](size_t first, size_t length) {
      WithWideVectors([=, this] { RunTile(first, length); });
    });
    return {};
  }

 private:
  void RunTile(size_t first, size_t length) const {
    Block a{};
    Block b{};
    ForEachPiece(first, length, kBlock, [&](const Piece& piece) {
      Load(0, piece.sources[0], piece.count, a);
      Load(1, piece.sources[1], piece.count, b);
      if (function_) {
        Apply(*function_, a.data(), b.data(), piece.count, a.data());
      } else {
        for (size_t i = 0; i < kBlock; ++i) a[i] *= a[i] < 0 ? b[i] : 1.0f;
      }
      Store(a, piece.first, piece.count);
    });
  }

  void Load(size_t side, size_t first, size_t count, Block& block) const {
    const Operand& x = input(side);
    const AffineParams grid = input_grids_[side];
    if (repeats(side)) {
      block.fill(x.is_float() ? x.floats()[first] : Dequantize(x.codes()[first], grid));
    } else if (x.is_float()) {
      std::copy_n(x.floats() + first, count, block.begin());
    } else {
      std::array<int8_t, kBlock> codes{};
      std::copy_n(x.codes() + first, count, codes.begin());
      for (size_t i = 0; i < kBlock; ++i) block[i] = Dequantize(codes[i], grid);
    }
  }

  void Store(Block& block, size_t at, size_t count) const {
    if (output().is_float()) {
      const Bounds bounds = bounds_;
      // Adding 0 drops the sign of a zero, on which minimums differ between CPUs.
      for (float& y : block) y = std::min(std::max(y, bounds.min), bounds.max) + 0.0f;
      std::copy_n(block.begin(), count, output().floats() + at);
      return;
    }
    const AffineParams grid = output_grid_;
    std::array<int8_t, kBlock> codes{};
    for (size_t i = 0; i < kBlock; ++i) codes[i] = static_cast<int8_t>(Quantize(block[i], grid));
    std::copy_n(codes.begin(), count, output().codes() + at);
  }

  std::optional<Function> function_;
  Bounds bounds_;
  std::array<AffineParams, 2> input_grids_;
  AffineParams output_grid_;
};

}  // namespace

StepOr MakeBinaryStep(const Bounds& bounds, const Layer& layer, Wiring wiring) {
  return std::make_unique<BinaryStep>(std::move(wiring), layer, bounds);
}

}  // namespace tare::runtime::kernels
