#include "models/importing/normalization.h"

#include <span>

#include "models/importing/window.h"

namespace tare::importing {

Symbol Normalized(const Symbol& x, int32_t first_axis, float epsilon, bool centers) {
  const Shape shape = x.shape();
  const Result<int32_t> axis = ResolveAxis(first_axis, x.rank());
  if (!axis.ok()) return x.Then([&](const Tensor& /*x*/) { return axis.status(); });
  Shape rows(shape.begin(), shape.begin() + *axis);
  rows.push_back(ElementCount(std::span(shape).subspan(*axis)));
  return Layer(Normalize{epsilon, centers}, {x.Reshaped(rows)}).Reshaped(shape);
}

Result<Tensor> EmitLocalResponse(SourceNode node, const Tensor& x, const LocalResponse& response) {
  TARE_RETURN_IF_ERROR(CheckWindowNumbers("radii", {response.before, response.after}, 2, 0));
  node.stays_float = true;
  const Symbol input(node, x);
  const auto size = static_cast<int32_t>(response.before + response.after + 1);
  const WindowAxis across{.size = size,
                          .pad_before = static_cast<int32_t>(response.before),
                          .pad_after = static_cast<int32_t>(response.after)};
  const Symbol squares = (input * input).Reshaped({1, -1, input.size(-1), 1});
  const Symbol means =
      Layer(AveragePool{{{}, across}, /*count_padding=*/true}, {squares}).Reshaped(x.shape);
  const Expression base =
      response.bias + (Expression() * (response.alpha * static_cast<float>(size)));
  return (input * means.Map(Apply(Function::kPow, base, -response.beta))).result();
}

}  // namespace tare::importing
