#include <bit>
#include <utility>

#include "sdk/runtime/xnnpack/operator_step.h"
#include "sdk/runtime/xnnpack/steps.h"

namespace tare::runtime::xnnpack {
namespace {

auto BySize(ElementType type, auto of_int8, auto of_int16, auto of_floats) {
  if (type == ElementType::kFloat32) return of_floats;
  return type == ElementType::kInt16 ? of_int16 : of_int8;
}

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
    const auto reshape = BySize(input().type, xnn_reshape_constant_pad_nd_x8,
                                xnn_reshape_constant_pad_nd_x16, xnn_reshape_constant_pad_nd_x32);
    return WithScratch(
        Check(reshape(op(), x.size(), x.data(), before_.data(), after_.data(), pool())));
  }

  Status Bind(std::byte* /*scratch*/) override {
    const auto setup = BySize(input().type, xnn_setup_constant_pad_nd_x8,
                              xnn_setup_constant_pad_nd_x16, xnn_setup_constant_pad_nd_x32);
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
    const auto reshape = BySize(input().type, xnn_reshape_transpose_nd_x8,
                                xnn_reshape_transpose_nd_x16, xnn_reshape_transpose_nd_x32);
    return WithScratch(Check(reshape(op(), x.size(), x.data(), permutation_.data(), pool())));
  }

  Status Bind(std::byte* /*scratch*/) override {
    const auto setup = BySize(input().type, xnn_setup_transpose_nd_x8, xnn_setup_transpose_nd_x16,
                              xnn_setup_transpose_nd_x32);
    return Check(setup(op(), input().data, output().data));
  }

 private:
  Sizes permutation_;
};

}  // namespace

StepOr MakeStep(const schema::Pad& op, const Layer& layer, Wiring wiring) {
  // XNNPACK reads as many of its low bytes as an element has.
  const int32_t bits = layer.is_float() ? std::bit_cast<int32_t>(op.value())
                                        : Quantize(op.value(), layer.output_grid());
  const auto create = BySize(format::TypeOf(layer.output()), xnn_create_constant_pad_nd_x8,
                             xnn_create_constant_pad_nd_x16, xnn_create_constant_pad_nd_x32);
  return MakeOperatorStep<PadStep>(std::move(wiring), Create(create, &bits, /*flags=*/0), op);
}

StepOr MakeStep(const schema::Transpose& op, const Layer& layer, Wiring wiring) {
  const auto create = BySize(format::TypeOf(layer.output()), xnn_create_transpose_nd_x8,
                             xnn_create_transpose_nd_x16, xnn_create_transpose_nd_x32);
  return MakeOperatorStep<TransposeStep>(std::move(wiring), Create(create, /*flags=*/0), op);
}

}  // namespace tare::runtime::xnnpack
