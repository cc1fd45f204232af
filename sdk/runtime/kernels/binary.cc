#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>

#include "sdk/arith/wide_vectors.h"
#include "sdk/runtime/kernels/block.h"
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
class BinaryStep : public Step {
 public:
  BinaryStep(Wiring wiring, const Layer& layer, const Bounds& bounds)
      : Step(std::move(wiring)), function_(FunctionOf(layer.node())), bounds_(bounds) {
    if (layer.is_float()) return;
    input_grids_ = {layer.input_grid(0), layer.input_grid(1)};
    output_grid_ = Bounded(layer.output_grid(), bounds);
  }

  Result<size_t> Reshape() override {
    const Sizes& y = output().sizes;
    run_ = 1;
    for (size_t back = 0; back < y.size(); ++back) {
      if (y.rbegin()[back] == 1) continue;
      const std::array repeats{SizeFromEnd(0, back) == 1, SizeFromEnd(1, back) == 1};
      if (run_ > 1 && repeats != repeats_) break;
      repeats_ = repeats;
      run_ *= y.rbegin()[back];
    }
    return size_t{0};
  }

  Status Run() override {
    constexpr size_t kTile = 16384;
    ParallelFor(output().count(), kTile, [this](size_t first, size_t length) {
      WithWideVectors([=, this] { RunTile(first, length); });
    });
    return {};
  }

 private:
  void RunTile(size_t first, size_t length) const {
    Block a{};
    Block b{};
    for (size_t at = first; at < first + length;) {
      const size_t end = std::min(at - at % run_ + run_, first + length);
      const std::array starts{SourceOf(0, at), SourceOf(1, at)};
      for (size_t done = 0; done < end - at; done += kBlock) {
        const size_t count = std::min(kBlock, end - at - done);
        Load(0, starts[0], done, count, a);
        Load(1, starts[1], done, count, b);
        if (function_) {
          Apply(*function_, a.data(), b.data(), count, a.data());
        } else {
          for (size_t i = 0; i < kBlock; ++i) a[i] *= a[i] < 0 ? b[i] : 1.0f;
        }
        Store(a, at + done, count);
      }
      at = end;
    }
  }

  size_t SizeFromEnd(size_t side, size_t back) const {
    const Sizes& sizes = input(side).sizes;
    return back < sizes.size() ? sizes.rbegin()[back] : 1;
  }

  // Where one input has what goes into the output's element `at`.
  size_t SourceOf(size_t side, size_t at) const {
    const Operand& x = input(side);
    size_t first = 0;
    size_t stride = 1;
    for (size_t back = 0; back < x.sizes.size(); ++back) {
      const size_t size = output().sizes.rbegin()[back];
      if (x.sizes.rbegin()[back] > 1) first += at % size * std::exchange(stride, stride * size);
      at /= size;
    }
    return first;
  }

  // What it has for a run, from `done` elements after its `start` on.
  void Load(size_t side, size_t start, size_t done, size_t count, Block& block) const {
    const Operand& x = input(side);
    const size_t first = start + done;
    const AffineParams grid = input_grids_[side];
    if (repeats_[side]) {
      block.fill(x.is_float ? x.floats()[start] : Dequantize(x.codes()[start], grid));
    } else if (x.is_float) {
      std::copy_n(x.floats() + first, count, block.begin());
    } else {
      std::array<int8_t, kBlock> codes{};
      std::copy_n(x.codes() + first, count, codes.begin());
      for (size_t i = 0; i < kBlock; ++i) block[i] = Dequantize(codes[i], grid);
    }
  }

  void Store(Block& block, size_t at, size_t count) const {
    if (output().is_float) {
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
  // Over this many elements of the output, each input either moves along or repeats one value.
  size_t run_ = 1;
  std::array<bool, 2> repeats_{};
};

}  // namespace

StepOr MakeBinaryStep(const Bounds& bounds, const Layer& layer, Wiring wiring) {
  return std::make_unique<BinaryStep>(std::move(wiring), layer, bounds);
}

}  // namespace tare::runtime::kernels
