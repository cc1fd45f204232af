#ifndef TARE_MODELS_TFLITE_OPERATORS_H_
#define TARE_MODELS_TFLITE_OPERATORS_H_

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>

#include "models/importing/control_flow.h"
#include "models/importing/source_graph.h"
#include "models/importing/source_node.h"
#include "models/importing/symbol.h"
#include "models/tflite/tflite_generated.h"
#include "sdk/base/errors.h"

namespace tare::importing::from_tflite {

using Code = tflite::BuiltinOperator;

struct TfliteNode : SourceNode {
  Code code{};
  const tflite::Operator* op = nullptr;
  tflite::TensorType output_type{};
  // The subgraph of that index.
  std::function<Result<Body>(int32_t)> subgraph;

  Symbol In(size_t index) const { return Input(*this, index); }

  // Without that table, every option has its default, as in LiteRT.
  template <typename Table>
  typename Table::NativeTableType Options() const {
    typename Table::NativeTableType options;
    if (const Table* stored = op->builtin_options_as<Table>()) stored->UnPackTo(&options);
    return options;
  }
};

// How one TFLite operator is imported.
struct Operator {
  Code code;
  // As in NodeImporter.
  Result<Tensor> (*import)(const TfliteNode& node);
  size_t required_inputs = 1;
  Variable variable = Variable::kFirst;
  bool splits = false;
  // If the code is CUSTOM.
  std::string_view custom_name;
};

// Each family's table, from the file of that name.
std::span<const Operator> ConstantOperators();
std::span<const Operator> ControlFlowOperators();
std::span<const Operator> DetectionOperators();
std::span<const Operator> ElementwiseOperators();
std::span<const Operator> IndexingOperators();
std::span<const Operator> LogicOperators();
std::span<const Operator> MovementOperators();
std::span<const Operator> PoolOperators();
std::span<const Operator> RecurrentOperators();
std::span<const Operator> WeightedOperators();

// The node is the convolution of a DilatedConv, with its inputs.
Result<Tensor> ImportDilatedConv(const TfliteNode& node);

std::span<const Operator> AllOperators();
// Null if the operator is not supported.
const Operator* FindOperator(Code code, std::string_view type);

// Applies an operator's fused activation to its result. Passes on an error.
Result<Tensor> Activate(const SourceNode& node, tflite::Activation activation, Result<Tensor> x);

}  // namespace tare::importing::from_tflite

#endif  // TARE_MODELS_TFLITE_OPERATORS_H_
