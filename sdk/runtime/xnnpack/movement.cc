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
  PadStep(Wiring wiring, Operator op, const schema::Pad& pad)
      : OperatorStep(std::move(wiring), std::move(op)),
        before_(ToSizes(*pad.before())),
        after_(ToSizes(*pad.after())) {}

  Result<size_t> Reshape() override {
    const Sizes& x = input().sizes;
    const auto reshape =
        input().is_float() ? xnn_reshape_constant_pad_nd_x32 : xnn_reshape_constant_pad_nd_x8;
    return WithScratch(
        Check(reshape(op(), x.size(), x.data(), before_.data(), after_.data(), pool())));
  }

  Status Bind(std::byte* /*scratch*/) override {
    const auto setup =
        input().is_float() ? xnn_setup_constant_pad_nd_x32 : xnn_setup_constant_pad_nd_x8;
    return Check(setup(op(), input().data, output().data));
  }

 private:
  Sizes before_;
  Sizes after_;
};

class TransposeStep : public OperatorStep {
 public:
  TransposeStep(Wiring wiring, Operator op, const schema::Transpose& transpose)
      : OperatorStep(std::move(wiring), std::move(op)),
        permutation_(ToSizes(*transpose.permutation())) {}

  Result<size_t> Reshape() override {
    const Sizes& x = input().sizes;
    const auto reshape =
        input().is_float() ? xnn_reshape_transpose_nd_x32 : xnn_reshape_transpose_nd_x8;
    return WithScratch(Check(reshape(op(), x.size(), x.data(), permutation_.data(), pool())));
  }

  Status Bind(std::byte* /*scratch*/) override {
    const auto setup = input().is_float() ? xnn_setup_transpose_nd_x32 : xnn_setup_transpose_nd_x8;
    return Check(setup(op(), input().data, output().data));
  }

 private:
  Sizes permutation_;
};

}  // namespace

StepOr MakeStep(const schema::Pad& op, const Layer& layer, Wiring wiring) {
  const float value = op.value();
  if (layer.is_float()) {
    return MakeOperatorStep<PadStep>(
        std::move(wiring), Create(xnn_create_constant_pad_nd_x32, &value, /*flags=*/0), op);
  }
  const auto code = static_cast<int8_t>(Quantize(value, layer.output_grid()));
  return MakeOperatorStep<PadStep>(std::move(wiring),
                                   Create(xnn_create_constant_pad_nd_x8, &code, /*flags=*/0), op);
}

StepOr MakeStep(const schema::Transpose& op, const Layer& layer, Wiring wiring) {
  const auto create = layer.is_float() ? xnn_create_transpose_nd_x32 : xnn_create_transpose_nd_x8;
  return MakeOperatorStep<TransposeStep>(std::move(wiring), Create(create, /*flags=*/0), op);
}

}  // namespace tare::runtime::xnnpack
