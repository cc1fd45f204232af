#include <utility>

#include "sdk/runtime/xnnpack/operator_step.h"
#include "sdk/runtime/xnnpack/steps.h"

namespace tare::runtime::xnnpack {
namespace {

class BinaryStep : public OperatorStep {
 public:
  using OperatorStep::OperatorStep;

  Result<size_t> Reshape() override {
    const Sizes& a = input(0).sizes;
    const Sizes& b = input(1).sizes;
    return WithScratch(Check(
        xnn_reshape_binary_elementwise_nd(op(), a.size(), a.data(), b.size(), b.data(), pool())));
  }

  Status Bind(std::byte* /*scratch*/) override {
    return Check(
        xnn_setup_binary_elementwise_nd(op(), input(0).data, input(1).data, output().data));
  }
};

StepOr MakeBinary(xnn_binary_operator kind, const Layer& layer, Wiring wiring) {
  const xnn_quantization_params a = ParamsOf(layer.input(0));
  const xnn_quantization_params b = ParamsOf(layer.input(1));
  const xnn_quantization_params y = ParamsOf(layer.output());
  return MakeOperatorStep<BinaryStep>(
      std::move(wiring),
      Create(xnn_create_binary_elementwise_nd, kind, xnn_datatype_qint8, &a, &b, &y, /*flags=*/0));
}

}  // namespace

StepOr MakeStep(const schema::Add& /*op*/, const Layer& layer, Wiring wiring) {
  return MakeBinary(xnn_binary_add, layer, std::move(wiring));
}

StepOr MakeStep(const schema::Subtract& /*op*/, const Layer& layer, Wiring wiring) {
  return MakeBinary(xnn_binary_subtract, layer, std::move(wiring));
}

StepOr MakeStep(const schema::Multiply& /*op*/, const Layer& layer, Wiring wiring) {
  return MakeBinary(xnn_binary_multiply, layer, std::move(wiring));
}

}  // namespace tare::runtime::xnnpack
