#ifndef TARE_MODELS_ONNX_OPERATORS_H_
#define TARE_MODELS_ONNX_OPERATORS_H_

#include <span>
#include <string_view>
#include <vector>

#include "models/importing/source_graph.h"
#include "models/onnx/onnx_node.h"
#include "sdk/base/errors.h"

namespace tare::importing::from_onnx {

// How one ONNX operator is imported.
struct Operator {
  std::string_view name;
  // As in NodeImporter.
  Result<Tensor> (*import)(OnnxNode& node);
  Variable variable = Variable::kFirst;
  bool splits = false;
  // Not 0 if no schema vouches for it: it is ONNX Runtime's own, appears outside its opsets, or is
  // newer than the ONNX library.
  size_t required_inputs = 0;
};

// Each family's table, from the file of that name.
std::span<const Operator> ActivationOperators();
std::span<const Operator> AttentionOperators();
std::span<const Operator> ConstantOperators();
std::span<const Operator> ControlFlowOperators();
std::span<const Operator> EinsumOperators();
std::span<const Operator> ElementwiseOperators();
std::span<const Operator> FusedOperators();
std::span<const Operator> IndexingOperators();
std::span<const Operator> LogicOperators();
std::span<const Operator> MovementOperators();
std::span<const Operator> NormalizationOperators();
std::span<const Operator> PoolOperators();
std::span<const Operator> QuantizedOperators();
std::span<const Operator> RecurrentOperators();
std::span<const Operator> ReductionOperators();
std::span<const Operator> ResizeOperators();
std::span<const Operator> SamplingOperators();
std::span<const Operator> SelectionOperators();
std::span<const Operator> SignalOperators();
std::span<const Operator> SoftmaxOperators();
std::span<const Operator> WeightedOperators();

std::span<const Operator> AllOperators();
// Null if the operator is not supported.
const Operator* FindOperator(std::string_view name);

// Refuses the attribute values that no shapes could make importable.
Status CheckChoices(std::string_view op, Attributes& attributes);

// The formula of an activation that another operator names in an attribute. It takes its alpha
// and its beta, if it has them, from the front of those lists.
Result<Expression> NamedActivation(std::string_view name, std::vector<float>& alphas,
                                   std::vector<float>& betas);

// Imports the operator of that name in the node's place, with its attributes and these inputs.
Symbol ImportAs(OnnxNode& node, const char* type, const std::vector<Symbol>& inputs);

}  // namespace tare::importing::from_onnx

#endif  // TARE_MODELS_ONNX_OPERATORS_H_
