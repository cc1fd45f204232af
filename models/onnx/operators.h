#ifndef TARE_MODELS_ONNX_OPERATORS_H_
#define TARE_MODELS_ONNX_OPERATORS_H_

#include <span>
#include <string_view>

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
};

// Each family's table, from the file of that name.
std::span<const Operator> ActivationOperators();
std::span<const Operator> ConstantOperators();
std::span<const Operator> ElementwiseOperators();
std::span<const Operator> IndexingOperators();
std::span<const Operator> LogicOperators();
std::span<const Operator> MovementOperators();
std::span<const Operator> NormalizationOperators();
std::span<const Operator> PoolOperators();
std::span<const Operator> ResizeOperators();
std::span<const Operator> SelectionOperators();
std::span<const Operator> SoftmaxOperators();
std::span<const Operator> WeightedOperators();

std::span<const Operator> AllOperators();
// Null if the operator is not supported.
const Operator* FindOperator(std::string_view name);

// Refuses the attribute values that no shapes could make importable.
Status CheckChoices(std::string_view op, Attributes& attributes);

}  // namespace tare::importing::from_onnx

#endif  // TARE_MODELS_ONNX_OPERATORS_H_
