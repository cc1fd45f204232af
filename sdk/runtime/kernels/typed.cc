// The elementwise operators on integers and booleans. They compute in int64, a block at a time.

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <utility>

#include "sdk/arith/function.h"
#include "sdk/arith/integer.h"
#include "sdk/format/integers.h"
#include "sdk/runtime/kernels/broadcast.h"
#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

constexpr size_t kLength = 128;

template <typename T>
using Buffer = std::array<T, kLength>;

class TypedStep : public BroadcastStep {
 public:
  using BroadcastStep::BroadcastStep;

  Status Run() final {
    ForEachTile([this](size_t first, size_t length) {
      ForEachPiece(first, length, kLength, [this](const Piece& piece) { RunPiece(piece); });
    });
    return {};
  }

 protected:
  // What an input has for the piece. T is float if the input is, and otherwise int64_t.
  template <typename T>
  std::span<T> Load(size_t side, const Piece& piece, Buffer<T>& buffer) const {
    const Operand& x = input(side);
    const std::span distinct(buffer.data(), repeats(side) ? 1 : piece.count);
    if constexpr (std::is_integral_v<T>) {
      format::LoadIntegers(x.element(piece.sources[side]), x.type, distinct);
    } else {
      std::copy_n(x.floats() + piece.sources[side], distinct.size(), distinct.begin());
    }
    std::fill(buffer.begin() + distinct.size(), buffer.begin() + piece.count, buffer[0]);
    return {buffer.data(), piece.count};
  }

  void Store(std::span<const int64_t> y, const Piece& piece) const {
    format::StoreIntegers(y, output().type, output().element(piece.first));
  }
  void Store(std::span<const float> y, const Piece& piece) const {
    std::ranges::copy(y, output().floats() + piece.first);
  }

 private:
  virtual void RunPiece(const Piece& piece) const = 0;
};

class CastStep : public TypedStep {
 public:
  using TypedStep::TypedStep;

 private:
  void RunPiece(const Piece& piece) const override {
    Buffer<int64_t> integers;
    Buffer<float> floats;
    if (input().is_float()) {
      const std::span x = Load(0, piece, floats);
      if (output().is_float()) return Store(x, piece);
      std::ranges::transform(x, integers.begin(), [type = output().type](float number) {
        return Truncate(number, type);
      });
      return Store(std::span(integers).first(piece.count), piece);
    }
    const std::span x = Load(0, piece, integers);
    if (!output().is_float()) return Store(x, piece);
    std::ranges::transform(x, output().floats() + piece.first,
                           [](int64_t number) { return static_cast<float>(number); });
  }
};

class ArithmeticStep : public TypedStep {
 public:
  ArithmeticStep(Wiring wiring, IntegerFunction function)
      : TypedStep(std::move(wiring)), function_(function) {}

 private:
  void RunPiece(const Piece& piece) const override {
    Buffer<int64_t> left;
    Buffer<int64_t> right;
    const std::span y = Load(0, piece, left);
    std::ranges::transform(
        y, Load(1, piece, right), y.begin(),
        [function = function_](int64_t a, int64_t b) { return Compute(function, a, b); });
    Store(y, piece);
  }

  IntegerFunction function_;
};

template <typename T>
class CompareStep : public TypedStep {
 public:
  CompareStep(Wiring wiring, Function comparison)
      : TypedStep(std::move(wiring)), comparison_(comparison) {}

 private:
  void RunPiece(const Piece& piece) const override {
    Buffer<T> left;
    Buffer<T> right;
    std::ranges::transform(
        Load(0, piece, left), Load(1, piece, right), output().template as<uint8_t>() + piece.first,
        [comparison = comparison_](T a, T b) { return ComparisonHolds(comparison, a, b); });
  }

  Function comparison_;
};

template <typename T>
class SelectStep : public TypedStep {
 public:
  using TypedStep::TypedStep;

 private:
  void RunPiece(const Piece& piece) const override {
    const uint8_t* holds = input(0).template as<uint8_t>() + piece.sources[0];
    Buffer<T> chosen;
    if (repeats(0)) return Store(Load(*holds != 0 ? 1 : 2, piece, chosen), piece);
    Buffer<T> others;
    const std::span y = Load(1, piece, chosen);
    Load(2, piece, others);
    for (size_t i = 0; i < y.size(); ++i) {
      // Both are read, so that the loop has no branch.
      const T kept = y[i];
      const T other = others[i];
      y[i] = holds[i] != 0 ? kept : other;
    }
    Store(y, piece);
  }
};

}  // namespace

StepOr MakeStep(const schema::Cast& /*op*/, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<CastStep>(std::move(wiring));
}

StepOr MakeStep(const schema::IntegerArithmetic& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<ArithmeticStep>(std::move(wiring),
                                          static_cast<IntegerFunction>(op.function()));
}

StepOr MakeStep(const schema::Compare& op, const Layer& layer, Wiring wiring) {
  const auto comparison = static_cast<Function>(op.function());
  if (format::IsFloat(layer.input(0)))
    return std::make_unique<CompareStep<float>>(std::move(wiring), comparison);
  return std::make_unique<CompareStep<int64_t>>(std::move(wiring), comparison);
}

StepOr MakeStep(const schema::Select& /*op*/, const Layer& layer, Wiring wiring) {
  if (layer.is_float()) return std::make_unique<SelectStep<float>>(std::move(wiring));
  return std::make_unique<SelectStep<int64_t>>(std::move(wiring));
}

}  // namespace tare::runtime::kernels
