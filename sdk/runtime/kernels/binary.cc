#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "sdk/arith/wide_vectors.h"
#include "sdk/runtime/kernels/block.h"
#include "sdk/runtime/kernels/broadcast.h"
#include "sdk/runtime/kernels/steps.h"
#include "sdk/runtime/real_values.h"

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

// Computes in float, and converts quantized values on the way in and out.
class BinaryStep : public BroadcastStep {
 public:
  BinaryStep(Wiring wiring, const Layer& layer, const Bounds& bounds)
      : BroadcastStep(std::move(wiring)), function_(FunctionOf(layer.node())), bounds_(bounds) {}

  Status Run() override {
    ForEachTile([this](size_t first, size_t length) {
      ForEachPiece(first, length, kBlock, [this](const Piece& piece) { RunPiece(piece); });
    });
    return {};
  }

 private:
  struct alignas(64) Block {
    float values[kBlock];
  };

  void RunPiece(const Piece& piece) const {
    Block blocks[2];
    const size_t count = piece.count;
    const float* a = Load(0, piece, blocks[0]);
    const float* b = Load(1, piece, blocks[1]);
    float* y = output().is_float() ? output().floats() + piece.first : blocks[0].values;
    if (function_) {
      Apply(*function_, a, b, count, y, /*ends_layer=*/true);
    } else {
      WithWideVectors([=] {
        std::transform(a, a + count, b, y,
                       [](float x, float slope) { return x * (x < 0 ? slope : 1.0f) + 0.0f; });
      });
    }
    if (bounds_ != Bounds{}) {
      WithWideVectors([=, bounds = bounds_] {
        std::transform(y, y + count, y, [bounds](float x) { return Clamp(x, bounds) + 0.0f; });
      });
    }
    if (!output().is_float()) WriteReal({y, count}, output(), piece.first);
  }

  const float* Load(size_t side, const Piece& piece, Block& block) const {
    const Operand& x = input(side);
    if (x.is_float() && !repeats(side)) return x.floats() + piece.sources[side];
    const std::span values(block.values, piece.count);
    ReadReal(x, repeats(side) ? values.first(1) : values, piece.sources[side]);
    if (repeats(side))
      WithWideVectors([values, one = values[0]] { std::ranges::fill(values, one); });
    return block.values;
  }

  std::optional<Function> function_;
  Bounds bounds_;
};

}  // namespace

StepOr MakeBinaryStep(const Bounds& bounds, const Layer& layer, Wiring wiring) {
  return std::make_unique<BinaryStep>(std::move(wiring), layer, bounds);
}

}  // namespace tare::runtime::kernels
