// Branches and loops, which are flattened.
#include "models/importing/control_flow.h"

#include <array>
#include <utility>
#include <vector>

#include "models/tflite/operators.h"

namespace tare::importing::from_tflite {
namespace {

Result<Tensor> ImportIf(const TfliteNode& node) {
  const auto options = node.Options<tflite::IfOptions>();
  TARE_ASSIGN_OR_RETURN(const Body then_branch, node.subgraph(options.then_subgraph_index));
  TARE_ASSIGN_OR_RETURN(const Body else_branch, node.subgraph(options.else_subgraph_index));
  const std::vector<Tensor> inputs = node.AllInputs();
  return node.Share(
      EmitIf(node, inputs[0], then_branch, else_branch, {inputs.begin() + 1, inputs.end()}));
}

Result<Tensor> ImportWhile(const TfliteNode& node) {
  const auto options = node.Options<tflite::WhileOptions>();
  TARE_ASSIGN_OR_RETURN(const Body test, node.subgraph(options.cond_subgraph_index));
  TARE_ASSIGN_OR_RETURN(const Body body, node.subgraph(options.body_subgraph_index));
  const auto goes_on = [&](const std::vector<Tensor>& carried) -> Result<Tensor> {
    TARE_ASSIGN_OR_RETURN(const std::vector<Tensor> results, test(carried));
    if (results.size() != 1) return InvalidModel("its condition must have one output");
    return results[0];
  };
  const auto step = [&](const std::vector<Tensor>& loop) -> Result<std::vector<Tensor>> {
    TARE_ASSIGN_OR_RETURN(std::vector<Tensor> results, body({loop.begin() + 2, loop.end()}));
    TARE_ASSIGN_OR_RETURN(Tensor condition, goes_on(results));
    results.insert(results.begin(), std::move(condition));
    return results;
  };
  TARE_ASSIGN_OR_RETURN(const Tensor starts, goes_on(node.AllInputs()));
  return node.Share(EmitLoop(node, std::nullopt, starts, node.AllInputs(), step));
}

constexpr auto kControlFlowOperators = std::to_array<Operator>({
    {Code::IF, ImportIf, 1, Variable::kAll, /*splits=*/true},
    {Code::WHILE, ImportWhile, 1, Variable::kAll, /*splits=*/true},
});

}  // namespace

std::span<const Operator> ControlFlowOperators() { return kControlFlowOperators; }

}  // namespace tare::importing::from_tflite
