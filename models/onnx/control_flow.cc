// Branches and loops, which are flattened.
#include "models/importing/control_flow.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/importing/constant.h"
#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

Result<Body> ReadBody(OnnxNode& node, const char* name) {
  std::optional<Body> body = node.attributes.Find<Body>(name);
  if (!body) return InvalidModel(std::string("it lacks its ") + name);
  return *std::move(body);
}

Result<Tensor> ImportIf(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const Body then_branch, ReadBody(node, "then_branch"));
  TARE_ASSIGN_OR_RETURN(const Body else_branch, ReadBody(node, "else_branch"));
  // Later layers need one rank. A run fails if the axis is longer than 1.
  if (node.attributes.Flag("squeezes") && !node.input(0).from_sizes.empty())
    return node.Share(then_branch({}));
  return node.Share(EmitIf(node, node.input(0), then_branch, else_branch));
}

Result<Tensor> ImportLoop(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const Body body, ReadBody(node, "body"));
  std::optional<int64_t> most_steps;
  if (node.Has(0)) {
    TARE_ASSIGN_OR_RETURN(most_steps, node.Int(0));
    // Exporters write a huge count for a while loop.
    if (most_steps >= INT32_MAX) most_steps.reset();
  }
  std::vector<Tensor> carried;
  for (size_t i = 2; i < node.inputs.size(); ++i) carried.push_back(node.input(i));
  const Tensor always = ScalarOf(1);
  const auto step = [&](std::vector<Tensor> arguments) {
    Result<std::vector<Tensor>> results = body(std::move(arguments));
    if (results.ok() && !results->empty() && !node.Has(1) && most_steps) results->front() = always;
    return results;
  };
  return node.Share(
      EmitLoop(node, most_steps, node.Has(1) ? node.input(1) : always, std::move(carried), step));
}

// The entry of such a list, or 0.
int32_t EntryOf(OnnxNode& node, const char* name, size_t index) {
  const Sizes list = node.attributes.Find<Sizes>(name).value_or(Sizes());
  return index < list.size()
             ? static_cast<int32_t>(std::clamp<int64_t>(list[index], INT16_MIN, INT16_MAX))
             : 0;
}

Result<Tensor> ImportScan(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const Body body, ReadBody(node, "body"));
  const int64_t count = node.attributes.Int("num_scan_inputs", 0);
  if (count < 1 || count > std::ssize(node.inputs))
    return InvalidModel("its num_scan_inputs is not for its inputs");
  std::vector<Tensor> states = node.AllInputs();
  states.resize(states.size() - count);
  std::vector<Symbol> sequences;
  for (int64_t i = 0; i < count; ++i) {
    const Symbol x = node.In(states.size() + i).Moved(EntryOf(node, "scan_input_axes", i), 0);
    sequences.push_back(EntryOf(node, "scan_input_directions", i) != 0 ? x.Reversed(0) : x);
  }
  const Dim steps = sequences[0].size(0);
  if (!steps.is_static()) return node.NeedsSizes("unrolling it", {steps});
  const auto step = [&](const std::vector<Tensor>& loop) -> Result<std::vector<Tensor>> {
    std::vector<Tensor> arguments(loop.begin() + 2, loop.end());
    for (const Symbol& x : sequences) {
      TARE_ASSIGN_OR_RETURN(arguments.emplace_back(), x.Gathered(0, {node, loop[0]}).result());
    }
    TARE_ASSIGN_OR_RETURN(std::vector<Tensor> results, body(std::move(arguments)));
    results.insert(results.begin(), loop[1]);
    return results;
  };
  TARE_ASSIGN_OR_RETURN(std::vector<Tensor> results,
                        EmitLoop(node, steps.factor(), ScalarOf(1), states, step));
  for (size_t i = 0; states.size() + i < results.size(); ++i) {
    Symbol y(node, results[states.size() + i]);
    if (EntryOf(node, "scan_output_directions", i) != 0) y = y.Reversed(0);
    TARE_ASSIGN_OR_RETURN(results[states.size() + i],
                          y.Moved(0, EntryOf(node, "scan_output_axes", i)).result());
  }
  return node.Share(std::move(results));
}

constexpr auto kControlFlowOperators = std::to_array<Operator>({
    {"If", ImportIf, Variable::kAll, /*splits=*/true},
    {"Loop", ImportLoop, Variable::kAll, /*splits=*/true},
    {"Scan", ImportScan, Variable::kAll, /*splits=*/true},
});

}  // namespace

std::span<const Operator> ControlFlowOperators() { return kControlFlowOperators; }

}  // namespace tare::importing::from_onnx
