#ifndef TARE_SDK_RUNTIME_XNNPACK_OPERATOR_STEP_H_
#define TARE_SDK_RUNTIME_XNNPACK_OPERATOR_STEP_H_

#include <xnnpack.h>

#include <memory>
#include <string>
#include <utility>

#include "sdk/runtime/aligned_bytes.h"
#include "sdk/runtime/step.h"
#include "sdk/runtime/xnnpack/operator.h"

namespace tare::runtime::xnnpack {

static_assert(kOverread >= XNN_EXTRA_BYTES);

// The loader has checked all that XNNPACK refuses, so only memory should fail.
inline Status Check(xnn_status status) {
  if (status == xnn_status_success) return {};
  if (status == xnn_status_out_of_memory) return {StatusCode::kOutOfMemory, "out of memory"};
  return Internal("XNNPACK failed with status " + std::to_string(status) + "; please report this");
}

inline Result<size_t> WithScratch(const Status& status, size_t bytes = 0) {
  if (!status.ok()) return status;
  return bytes;
}

inline xnn_quantization_params ParamsOf(const schema::Tensor& tensor) {
  const AffineParams grid = format::GridOf(tensor);
  return {.zero_point = grid.zero_point, .scale = grid.scale};
}

// Calls an xnn_create function with all its arguments but the last.
Result<Operator> Create(auto function, auto... arguments) {
  xnn_operator_t op = nullptr;
  TARE_RETURN_IF_ERROR(Check(function(arguments..., &op)));
  // A convolution reports success if it cannot allocate its padding.
  if (op == nullptr) return Check(xnn_status_out_of_memory);
  return Operator(op);
}

// A step that owns one XNNPACK operator.
class OperatorStep : public Step {
 public:
  OperatorStep(Wiring wiring, Operator op) : Step(std::move(wiring)), op_(std::move(op)) {}

  Status Run() override { return Check(xnn_run_operator(op(), pool())); }

 protected:
  xnn_operator_t op() const { return op_.get(); }
  void Replace(Operator op) { op_ = std::move(op); }

 private:
  Operator op_;
};

template <typename Kind, typename... Arguments>
StepOr MakeOperatorStep(Wiring wiring, Result<Operator> op, const Arguments&... arguments) {
  if (!op.ok()) return op.status();
  return std::make_unique<Kind>(std::move(wiring), *std::move(op), arguments...);
}

}  // namespace tare::runtime::xnnpack

#endif  // TARE_SDK_RUNTIME_XNNPACK_OPERATOR_STEP_H_
