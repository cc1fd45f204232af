#include "models/importing/control_flow.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "models/importing/constant.h"
#include "models/importing/logic.h"
#include "models/importing/movement.h"
#include "models/importing/symbol.h"

namespace tare::importing {
namespace {

Result<Tensor> AsCondition(const SourceNode& node, const Tensor& x) {
  return Symbol(node, x).To(ElementType::kBool).Reshaped({}).result();
}

bool Holds(const Tensor& condition) { return condition.literal->dims()->front() != 0; }

Result<std::vector<Tensor>> Choose(const SourceNode& node, const Tensor& condition,
                                   std::vector<Tensor> a, std::span<const Tensor> b) {
  if (a.size() != b.size())
    return InvalidModel(
        fmt::format("it has {} results one way, and {} the other", a.size(), b.size()));
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i].shape != b[i].shape) {
      const std::string shapes = fmt::format("a result is {} one way, and {} the other",
                                             ToString(a[i].shape), ToString(b[i].shape));
      if (!condition.from_sizes.empty())
        return node.NeedsSizes(shapes + ", so its condition", condition.from_sizes);
      return Unsupported(shapes + "; if an input chooses, fix its value with --dim NAME=N");
    }
    TARE_ASSIGN_OR_RETURN(a[i], EmitWhere(node, condition, a[i], b[i]));
  }
  return a;
}

}  // namespace

Result<std::vector<Tensor>> EmitIf(const SourceNode& node, const Tensor& condition,
                                   const Body& then_branch, const Body& else_branch,
                                   const std::vector<Tensor>& arguments) {
  TARE_ASSIGN_OR_RETURN(const Tensor holds, AsCondition(node, condition));
  if (holds.is_fixed()) return (Holds(holds) ? then_branch : else_branch)(arguments);
  TARE_ASSIGN_OR_RETURN(std::vector<Tensor> a, then_branch(arguments));
  TARE_ASSIGN_OR_RETURN(const std::vector<Tensor> b, else_branch(arguments));
  return Choose(node, holds, std::move(a), b);
}

Result<std::vector<Tensor>> EmitLoop(const SourceNode& node, std::optional<int64_t> most_steps,
                                     Tensor condition, std::vector<Tensor> carried,
                                     const Body& body) {
  const auto count = std::ssize(carried);
  std::vector<std::vector<Symbol>> stacks;
  TARE_ASSIGN_OR_RETURN(condition, AsCondition(node, condition));
  for (int64_t step = 0; step < most_steps.value_or(INT64_MAX); ++step) {
    if (condition.is_fixed() && !Holds(condition)) break;
    std::vector<Tensor> arguments = {ScalarOf(step), condition};
    arguments.insert(arguments.end(), carried.begin(), carried.end());
    TARE_ASSIGN_OR_RETURN(const std::vector<Tensor> results, body(std::move(arguments)));
    if (std::ssize(results) <= count) return InvalidModel("its body has too few outputs");
    stacks.resize(results.size() - 1 - count);
    std::vector<Tensor> next(results.begin() + 1, results.begin() + 1 + count);
    if (!condition.is_fixed()) {
      if (!condition.from_sizes.empty())
        return node.NeedsSizes("unrolling it", condition.from_sizes);
      if (!most_steps || !stacks.empty())
        return Unsupported("the data decide how many steps it takes, so it cannot be unrolled");
      // Once it has ended, further steps change nothing.
      TARE_ASSIGN_OR_RETURN(next, Choose(node, condition, std::move(next), carried));
    }
    carried = std::move(next);
    TARE_ASSIGN_OR_RETURN(const Tensor goes_on, AsCondition(node, results[0]));
    TARE_ASSIGN_OR_RETURN(condition,
                          condition.is_fixed()
                              ? goes_on
                              : Min(Symbol(node, condition), Symbol(node, goes_on)).result());
    for (size_t i = 0; i < stacks.size(); ++i) stacks[i].emplace_back(node, results[1 + count + i]);
  }
  for (const std::vector<Symbol>& stack : stacks) {
    TARE_ASSIGN_OR_RETURN(carried.emplace_back(), Stacked(stack, 0).result());
  }
  return carried;
}

}  // namespace tare::importing
