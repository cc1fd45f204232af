#ifndef TARE_MODELS_GRAPH_OPS_OP_H_
#define TARE_MODELS_GRAPH_OPS_OP_H_

#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "models/graph/ops/elementwise.h"  // IWYU pragma: export
#include "models/graph/ops/indexing.h"     // IWYU pragma: export
#include "models/graph/ops/mat_mul.h"      // IWYU pragma: export
#include "models/graph/ops/movement.h"     // IWYU pragma: export
#include "models/graph/ops/normalize.h"    // IWYU pragma: export
#include "models/graph/ops/pool.h"         // IWYU pragma: export
#include "models/graph/ops/resize.h"       // IWYU pragma: export
#include "models/graph/ops/softmax.h"      // IWYU pragma: export
#include "models/graph/ops/typed.h"
#include "models/graph/ops/weighted.h"  // IWYU pragma: export

namespace tare {

// Every layer visits this exhaustively, so a new operator does not compile until
// it can be simulated and written.
using Op = std::variant<Conv, FullyConnected, ChannelAffine, Add, Subtract, Multiply, Table,
                        MaxPool, AveragePool, Mean, Concat, Pad, Reshape, Transpose, Softmax,
                        Convert, Minimum, Maximum, PRelu, Slice, ResizeNearest, ResizeBilinear,
                        ArgMax, Pairwise, MatMul, Normalize, Gather, Embedding, Positions, AxisSize,
                        Reduce, Cast, IntegerArithmetic, Compare, Select, Scan>;

inline std::string_view NameOf(const Op& op) {
  return std::visit([](const auto& held) { return held.kName; }, op);
}

inline QuantRule RuleOf(const Op& op) {
  return std::visit([](const auto& held) { return held.kQuantRule; }, op);
}

// Like std::get_if, and also for the families Weighted, Binary, Reduction, ImageResize and
// Counting.
template <typename Family, typename MaybeConstOp>
auto* As(MaybeConstOp& op) {
  using Found = std::conditional_t<std::is_const_v<MaybeConstOp>, const Family, Family>;
  return std::visit(
      []<typename Held>(Held& held) -> Found* {
        if constexpr (std::is_base_of_v<Family, Held>) {
          return &held;
        } else {
          return nullptr;
        }
      },
      op);
}

// Whether its input at Weighted::kWeights holds weights. An embedding has no bias.
inline bool HasWeights(const Op& op) {
  return RuleOf(op) == QuantRule::kWeighted || As<Embedding>(op) != nullptr;
}

// Whether it is a convolution or a matrix product with weights.
inline bool IsProduct(const Op& op) {
  return As<Conv>(op) != nullptr || As<FullyConnected>(op) != nullptr;
}

// Null unless it quantizes its input on each call.
inline const DynamicRule* DynamicRuleOf(const Op& op) {
  const auto* product = As<FullyConnected>(op);
  return product != nullptr && product->dynamic ? &*product->dynamic : nullptr;
}

// The bounds of an operator that can clamp its output, or null.
template <typename MaybeConstOp>
auto* BoundsOf(MaybeConstOp& op) {
  auto* weighted = As<Weighted>(op);
  if (weighted != nullptr) return &weighted->bounds;
  auto* binary = As<Binary>(op);
  return binary != nullptr ? &binary->bounds : nullptr;
}

// Whether each element of its output depends on one element of each input, after broadcasting.
bool IsElementwise(const Op& op);

// The type of the output. The error says which types the operator does not take.
Result<ElementType> InferType(const Op& op, std::span<const ElementType> inputs);

// The sizes that an operator states, rather than derives from its inputs.
std::vector<Dim*> StatedDims(Op& op);

// A key-value cache starts empty. These operators bring it to its Concat.
bool TakesEmptyInputs(const Op& op);

// Whether it has a float formula of fixed order, which gives the same bits on every CPU.
bool HasFixedOrder(const Op& op);

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_OPS_OP_H_
