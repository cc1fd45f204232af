// XNNPACK pads and transposes quantized values and floats. These take elements of any size.

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "sdk/arith/integer.h"
#include "sdk/arith/limits.h"
#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

// In elements, for each axis of the input.
using Strides = std::array<size_t, kMaxRank>;

Strides StridesOf(const Sizes& sizes) {
  Strides strides{};
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    strides[axis] = Product(std::span(sizes).subspan(axis + 1));
  return strides;
}

// Spreads a dense tensor out. Returns the end of what it read.
template <typename T>
const T* Scatter(const T* from, std::span<const size_t> sizes, const size_t* strides, T* to) {
  if (sizes.size() > 1) {
    for (size_t i = 0; i < sizes[0]; ++i)
      from = Scatter(from, sizes.subspan(1), strides + 1, to + i * *strides);
    return from;
  }
  for (size_t i = 0; i < sizes[0]; ++i) to[i * *strides] = from[i];
  return from + sizes[0];
}

class IntegerPadStep : public Step {
 public:
  IntegerPadStep(Wiring wiring, const schema::Pad& op) : Step(std::move(wiring)), op_(op) {}

  Status Run() override {
    const Strides strides = StridesOf(output().sizes);
    size_t corner = 0;
    for (uint32_t axis = 0; axis < op_.before()->size(); ++axis)
      corner += op_.before()->Get(axis) * strides[axis];
    VisitStorage(output().type, [&]<typename T>(T /*zero*/) {
      std::fill_n(output().as<T>(), output().count(),
                  static_cast<T>(Truncate(op_.value(), output().type)));
      Scatter(input().as<const T>(), input().sizes, strides.data(), output().as<T>() + corner);
    });
    return {};
  }

 private:
  const schema::Pad& op_;
};

class IntegerTransposeStep : public Step {
 public:
  IntegerTransposeStep(Wiring wiring, const schema::Transpose& op)
      : Step(std::move(wiring)), op_(op) {}

  Status Run() override {
    const Strides of_output = StridesOf(output().sizes);
    Strides strides{};
    for (uint32_t axis = 0; axis < op_.permutation()->size(); ++axis)
      strides[op_.permutation()->Get(axis)] = of_output[axis];
    VisitStorage(output().type, [&]<typename T>(T /*zero*/) {
      Scatter(input().as<const T>(), input().sizes, strides.data(), output().as<T>());
    });
    return {};
  }

 private:
  const schema::Transpose& op_;
};

}  // namespace

StepOr MakeIntegerPadStep(const Layer& layer, Wiring wiring) {
  return std::make_unique<IntegerPadStep>(std::move(wiring), *layer.node().op_as_Pad());
}

StepOr MakeIntegerTransposeStep(const Layer& layer, Wiring wiring) {
  return std::make_unique<IntegerTransposeStep>(std::move(wiring), *layer.node().op_as_Transpose());
}

}  // namespace tare::runtime::kernels
