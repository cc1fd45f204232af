#ifndef TARE_MODELS_IMPORTING_CONTROL_FLOW_H_
#define TARE_MODELS_IMPORTING_CONTROL_FLOW_H_

#include <functional>
#include <optional>
#include <vector>

#include "models/importing/source_node.h"

namespace tare::importing {

// Imports a branch or one step of a loop, given its inputs.
using Body = std::function<Result<std::vector<Tensor>>(std::vector<Tensor>)>;

// Only the chosen branch, if the condition is fixed. Otherwise both, and a select for each result.
Result<std::vector<Tensor>> EmitIf(const SourceNode& node, const Tensor& condition,
                                   const Body& then_branch, const Body& else_branch,
                                   const std::vector<Tensor>& arguments = {});

// Unrolls a loop as ONNX defines it. The body takes the step's number, the condition and what is
// carried. It returns the condition, what is carried, and then the results that are stacked.
Result<std::vector<Tensor>> EmitLoop(const SourceNode& node, std::optional<int64_t> most_steps,
                                     Tensor condition, std::vector<Tensor> carried,
                                     const Body& body);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_CONTROL_FLOW_H_
