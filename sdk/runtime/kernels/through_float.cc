#include <memory>
#include <utility>

#include "sdk/runtime/kernels/steps.h"
#include "sdk/runtime/real_values.h"

namespace tare::runtime::kernels {
namespace {

class ThroughFloatStep : public Step {
 public:
  using Step::Step;

  Status Start(const Layer& layer, const pthreadpool_t* pool, MakeStepFunction make_step) {
    TARE_ASSIGN_OR_RETURN(in_float_, make_step(layer, {{&x_}, &y_, pool}));
    return {};
  }

  Result<size_t> Reshape() override {
    x_.sizes = input().sizes;
    y_.sizes = output().sizes;
    TARE_ASSIGN_OR_RETURN(const size_t scratch, in_float_->Reshape());
    return CheckedBytes(static_cast<double>(x_.count() + y_.count()) * sizeof(float) +
                        static_cast<double>(scratch));
  }

  Status Bind(std::byte* scratch) override {
    x_.data = scratch;
    y_.data = x_.element(x_.count());
    return in_float_->Bind(y_.element(y_.count()));
  }

  Status Run() override {
    constexpr size_t kTile = 32768;
    ParallelFor(x_.count(), kTile, [this](size_t first, size_t count) {
      ReadReal(input(), {x_.floats() + first, count}, first);
    });
    TARE_RETURN_IF_ERROR(in_float_->Run());
    ParallelFor(y_.count(), kTile, [this](size_t first, size_t count) {
      WriteReal({y_.floats() + first, count}, output(), first);
    });
    return {};
  }

 private:
  Operand x_{ElementType::kFloat32};
  Operand y_{ElementType::kFloat32};
  std::unique_ptr<Step> in_float_;
};

}  // namespace

StepOr MakeThroughFloat(MakeStepFunction make_step, const Layer& layer, Wiring wiring) {
  const pthreadpool_t* pool = wiring.pool;
  auto step = std::make_unique<ThroughFloatStep>(std::move(wiring));
  TARE_RETURN_IF_ERROR(step->Start(layer, pool, make_step));
  return step;
}

}  // namespace tare::runtime::kernels
