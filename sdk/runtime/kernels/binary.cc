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

  Result<size_t> Reshape() override {
    cycle_ = FindCycle();
    return BroadcastStep::Reshape();
  }

  Status Run() override {
    ForEachTile([this](size_t first, size_t length) {
      if (cycle_) return RunCycles(*cycle_, first, first + length);
      ForEachPiece(first, length, kBlock, [this](const Piece& piece) {
        Block blocks[2];
        Combine(Load(0, piece, blocks[0]), Load(1, piece, blocks[1]), piece.first, piece.count,
                blocks[0]);
      });
    });
    return {};
  }

 private:
  struct alignas(64) Block {
    float values[kBlock];
  };

  // One input has a value for each channel, and the other has the output's shape. A piece would
  // then be only one pixel, and leave most of a vector empty.
  struct Cycle {
    size_t side;
    size_t channels;
    // The output's elements that have the same values for their channels.
    size_t length;
  };

  std::optional<Cycle> FindCycle() const {
    const Sizes& y = output().sizes;
    for (const size_t side : {0, 1}) {
      const Sizes& x = input(side).sizes;
      if (x.empty() || x.back() == 1 || x.back() > kBlock ||
          input(1 - side).count() != output().count())
        continue;
      Cycle cycle{side, x.back(), x.back()};
      for (size_t back = 1; back < y.size() && (back >= x.size() || x.rbegin()[back] == 1); ++back)
        cycle.length *= y.rbegin()[back];
      if (cycle.length >= 4 * cycle.channels) return cycle;
    }
    return std::nullopt;
  }

  void RunCycles(const Cycle& cycle, size_t first, size_t end) const {
    const auto [side, channels, length] = cycle;
    alignas(64) float repeated[2 * kBlock];
    Block block;
    while (first < end) {
      const size_t start = first - first % length;
      const size_t stop = std::min(start + length, end);
      ReadReal(input(side), {repeated, channels},
               BroadcastSource(input(side).sizes, output().sizes, start));
      const size_t needed = channels + std::min(kBlock, stop - first);
      for (size_t filled = channels; filled < needed; filled *= 2)
        std::copy_n(repeated, std::min(filled, needed - filled), repeated + filled);
      while (first < stop) {
        const size_t count = std::min(kBlock, stop - first);
        const float* own = repeated + first % channels;
        const float* other = Load(1 - side, {first, count, {first, first}}, block);
        Combine(side == 0 ? own : other, side == 0 ? other : own, first, count, block);
        first += count;
      }
    }
  }

  // `room` may hold an input.
  void Combine(const float* a, const float* b, size_t first, size_t count, Block& room) const {
    float* y = output().is_float() ? output().floats() + first : room.values;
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
    if (!output().is_float()) WriteReal({y, count}, output(), first);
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
  std::optional<Cycle> cycle_;
};

}  // namespace

StepOr MakeBinaryStep(const Bounds& bounds, const Layer& layer, Wiring wiring) {
  return std::make_unique<BinaryStep>(std::move(wiring), layer, bounds);
}

}  // namespace tare::runtime::kernels
