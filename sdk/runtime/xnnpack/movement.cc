#include <memory>
#include <utility>

#include "sdk/runtime/xnnpack/operator_step.h"
#include "sdk/runtime/xnnpack/steps.h"

namespace tare::runtime::xnnpack {
namespace {

Sizes ToSizes(const flatbuffers::Vector<int32_t>& numbers) {
  return Sizes(numbers.begin(), numbers.end());
}

class PadStep : public OperatorStep {
 public:
  PadStep(Wiring wiring, xnn_operator_t op, const schema::Pad& pad)
      : OperatorStep(std::move(wiring), op),
        before_(ToSizes(*pad.before())),
        after_(ToSizes(*pad.after())) {}

  Result<size_t> Reshape() override {
    const Sizes& x = input().sizes;
    return WithScratch(Check(xnn_reshape_constant_pad_nd_x8(
        op(), x.size(), x.data(), before_.data(), after_.data(), pool())));
  }

  Status Bind(std::byte* /*scratch*/) override {
    return Check(xnn_setup_constant_pad_nd_x8(op(), input().data, output().data));
  }

 private:
  Sizes before_;
  Sizes after_;
};

class TransposeStep : public OperatorStep {
 public:
  TransposeStep(Wiring wiring, xnn_operator_t op, const schema::Transpose& transpose)
      : OperatorStep(std::move(wiring), op), permutation_(ToSizes(*transpose.permutation())) {}

  Result<size_t> Reshape() override {
    const Sizes& x = input().sizes;
    return WithScratch(
        Check(xnn_reshape_transpose_nd_x8(op(), x.size(), x.data(), permutation_.data(), pool())));
  }

  Status Bind(std::byte* /*scratch*/) override {
    return Check(xnn_setup_transpose_nd_x8(op(), input().data, output().data));
  }

 private:
  Sizes permutation_;
};

}  // namespace

StepOr MakeStep(const schema::Pad& op, const Layer& layer, Wiring wiring) {
  const auto code = static_cast<int8_t>(Quantize(op.value(), layer.output_grid()));
  xnn_operator_t created = nullptr;
  TARE_RETURN_IF_ERROR(Check(xnn_create_constant_pad_nd_x8(&code, /*flags=*/0, &created)));
  return std::make_unique<PadStep>(std::move(wiring), created, op);
}

StepOr MakeStep(const schema::Transpose& op, const Layer& /*layer*/, Wiring wiring) {
  xnn_operator_t created = nullptr;
  TARE_RETURN_IF_ERROR(Check(xnn_create_transpose_nd_x8(/*flags=*/0, &created)));
  return std::make_unique<TransposeStep>(std::move(wiring), created, op);
}

}  // namespace tare::runtime::xnnpack
