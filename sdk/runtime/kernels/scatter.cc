#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "sdk/arith/float_function.h"
#include "sdk/arith/integer.h"
#include "sdk/format/integers.h"
#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

class ScatterStep : public Step {
 public:
  ScatterStep(Wiring wiring, schema::ScatterFunction function)
      : Step(std::move(wiring)), function_(function) {}

  Status Run() override {
    std::ranges::copy(input(1).bytes(), output().data);
    const auto rows = static_cast<int64_t>(output().sizes[0]);
    for (size_t i = 0; i < input().count(); ++i) {
      int64_t index = 0;
      format::LoadIntegers(input().element(i), input().type, {&index, 1});
      if (index < -rows || index >= rows) {
        return InvalidArgument("index number " + std::to_string(i) + " is outside its " +
                               std::to_string(rows) + " rows; check the indices");
      }
      const size_t length = output().count() / output().sizes[0];
      const auto row = static_cast<size_t>(index < 0 ? index + rows : index);
      VisitStorage(output().type, [&]<typename T>(T /*zero*/) {
        T* to = output().as<T>() + row * length;
        std::transform(to, to + length, input(2).as<T>() + i * length, to,
                       [this](T old, T update) { return Combine(old, update); });
      });
    }
    return {};
  }

 private:
  template <typename T>
  T Combine(T old, T update) const {
    using enum schema::ScatterFunction;
    if (function_ == Replace) return update;
    if constexpr (std::is_integral_v<T>) {
      if (function_ == Min) return std::min(old, update);
      if (function_ == Max) return std::max(old, update);
      const auto function = function_ == Add ? IntegerFunction::kAdd : IntegerFunction::kMultiply;
      return static_cast<T>(Wrap(Compute(function, old, update), output().type));
    } else {
      if (function_ == Min) return InFloat<Function::kMin>(old, update);
      if (function_ == Max) return InFloat<Function::kMax>(old, update);
      return function_ == Add ? old + update : old * update;
    }
  }

  schema::ScatterFunction function_;
};

}  // namespace

StepOr MakeStep(const schema::Scatter& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<ScatterStep>(std::move(wiring), op.function());
}

}  // namespace tare::runtime::kernels
