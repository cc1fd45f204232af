#include "models/importing/range.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "models/importing/constant.h"
#include "models/importing/options.h"
#include "models/importing/sizes.h"
#include "models/importing/symbol.h"

namespace tare::importing {
namespace {

// Detectors lay out their anchors with it.
Result<Tensor> FoldRange(const SourceNode& node) {
  const bool is_float = node.input(0).literal->floats() != nullptr;
  std::array<double, 3> numbers{};
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (is_float) {
      TARE_ASSIGN_OR_RETURN(numbers[i], node.Scalar(i, 0));
    } else {
      TARE_ASSIGN_OR_RETURN(const Sizes whole, node.Ints(i));
      numbers[i] = static_cast<double>(whole[0]);
    }
  }
  const auto [start, limit, step] = numbers;
  const double length = std::ceil((limit - start) / step);
  if (!(std::abs(length) < INT32_MAX && std::max(std::abs(start), std::abs(limit)) < 0x1p53)) {
    return InvalidModel(fmt::format("it counts from {} to {} in steps of {}", start, limit, step));
  }
  const Sizes shape = {std::max<int64_t>(static_cast<int64_t>(length), 0)};
  TARE_RETURN_IF_ERROR(CheckedCount(shape, *node.input(0).literal).status());
  std::vector<double> entries(shape[0]);
  for (size_t i = 0; i < entries.size(); ++i) entries[i] = start + (static_cast<double>(i) * step);
  if (is_float) return Tensor::Of({shape, std::vector<float>(entries.begin(), entries.end())});
  return ListOf(ToShape(Sizes(entries.begin(), entries.end())));
}

// Empty unless it is a whole number or a named size, of any type.
std::optional<Dim> AsSize(const Tensor& x) {
  const Literal* literal = x.literal ? x.literal.get() : x.as_integers.get();
  if (literal == nullptr) return std::nullopt;
  if (literal->dims() != nullptr) return literal->dims()->front();
  const float number = literal->floats()->front();
  if (number != std::trunc(number) || std::abs(number) > 0x1p24f) return std::nullopt;
  return static_cast<int64_t>(number);
}

// 0, 1, 2 and so on, for a count that is known only when the model runs.
Symbol CountWithinBound(const SourceNode& node) {
  const auto stated = node.target->pinned.find(kRangeBound);
  const int64_t bound = stated == node.target->pinned.end() ? kDefaultRangeBound : stated->second;
  const Symbol length = (Input(node, 1) - Input(node, 0)).Floats();
  const Symbol steps = Quotient(length, Input(node, 2).Floats());
  const Symbol count =
      steps.Map(Function::kCeil).Integers().Reshaped({}).Then([&](const Tensor& x) {
        return EmitBounded(node, x, bound);
      });
  return Layer(NonZero{}, {Less(Symbol::Count(node, bound), count)}).Entry(0, 0);
}

}  // namespace

Result<Tensor> EmitRange(const SourceNode& node) {
  const std::vector<Tensor> inputs = node.AllInputs();
  for (const Tensor& input : inputs) {
    if (ElementCount(input.shape) != 1) return InvalidModel("its inputs must be single numbers");
  }
  if (std::ranges::all_of(inputs, &Tensor::is_fixed)) return FoldRange(node);
  SourceNode precise = node;
  precise.stays_float = true;
  const std::optional<Dim> start = AsSize(inputs[0]);
  const std::optional<Dim> limit = AsSize(inputs[1]);
  const std::optional<Dim> step = AsSize(inputs[2]);
  const auto stride = static_cast<int32_t>(
      step && step->is_static() && std::in_range<int16_t>(step->factor()) ? step->factor() : 0);
  const Symbol positions =
      start && limit && stride != 0
          ? Symbol::Count(precise, DivideDown((stride > 0 ? *limit - *start : *start - *limit) +
                                                  (std::abs(stride) - 1),
                                              std::abs(stride)))
          : CountWithinBound(precise);
  Symbol y = inputs[0].holds_integers() ? positions : positions.Floats();
  if (step != 1) y = y * Input(precise, 2).Reshaped({});
  return (start == 0 ? y : y + Input(precise, 0).Reshaped({})).result();
}

}  // namespace tare::importing
