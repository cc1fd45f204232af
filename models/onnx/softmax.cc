#include <array>

#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

// `kEmit` works on the last axis. Before opset 13, that stands for all from `axis` on.
template <Symbol (*kEmit)(const Symbol&)>
Result<Tensor> ImportAlongAxis(OnnxNode& node) {
  const Symbol x = node.In(0);
  const bool is_old = node.opset < 13;
  TARE_ASSIGN_OR_RETURN(const int32_t axis, node.Axis(is_old ? 1 : -1));
  if (!is_old) return kEmit(x.Moved(axis, -1)).Moved(-1, axis).result();
  Shape rows = x.shape();
  rows.resize(axis + 1);
  rows.back() = -1;
  return kEmit(x.Reshaped(rows)).Reshaped(x.shape()).result();
}

Symbol Hardmax(const Symbol& x) {
  return Equal(Layer(ArgMax{x.rank() - 1}, {x}), Symbol::Count(x.node(), x.size(-1))).Floats();
}

Symbol LogSoftmax(const Symbol& x) {
  return x.Then([&](const Tensor& scores) { return EmitLogSoftmax(x.node(), scores); });
}

Symbol PlainSoftmax(const Symbol& x) { return Layer(Softmax{}, {x}); }

constexpr auto kSoftmaxOperators = std::to_array<Operator>({
    {"Hardmax", ImportAlongAxis<Hardmax>},
    {"LogSoftmax", ImportAlongAxis<LogSoftmax>},
    {"Softmax", ImportAlongAxis<PlainSoftmax>},
});

}  // namespace

std::span<const Operator> SoftmaxOperators() { return kSoftmaxOperators; }

}  // namespace tare::importing::from_onnx
