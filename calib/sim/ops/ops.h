#ifndef TARE_CALIB_SIM_OPS_OPS_H_
#define TARE_CALIB_SIM_OPS_OPS_H_

#include <ATen/core/Tensor.h>

#include <functional>
#include <span>
#include <type_traits>
#include <vector>

#include "models/graph/graph.h"

// Each operator on LibTorch, twice: without quantization and differentiable, and in the
// device's quantized arithmetic. The caller wraps a result of integers to its type.
//
// Every activation has one more leading axis than in the graph, which counts
// samples. No operator looks across it, so a model made for one sample runs on
// many at once, and a Reshape or a Softmax on axis 0 cannot mix them.
namespace tare::sim {

struct Call {
  // The activations. In float, weights and bias follow, with batch norm folded.
  std::vector<at::Tensor> inputs;
  // With the sample axis.
  std::vector<int64_t> output_sizes;
  // Lets a GPU round the operands of a float convolution to TF32, for its tensor cores.
  bool allows_tf32 = false;
  // Of the output.
  ElementType type = ElementType::kFloat32;
};

// What the integer arithmetic of a node depends on, apart from its activations.
struct Frozen {
  std::vector<AffineParams> input_grids;
  AffineParams output_grid;
  // Weights, less their zero points, and bias; or a table.
  std::vector<at::Tensor> constants;
  // For an operator with weights.
  std::span<const AffineParams> channel_grids;
};

// From int8 codes to int8 codes. It holds all that can be worked out once.
using ExactKernel = std::function<at::Tensor(const Call&)>;

at::Tensor Float(const Conv& op, const Call& call);
at::Tensor Float(const FullyConnected& op, const Call& call);
at::Tensor Float(const ChannelAffine& op, const Call& call);
ExactKernel Exact(const Conv& op, const Frozen& frozen);
ExactKernel Exact(const FullyConnected& op, const Frozen& frozen);
ExactKernel Exact(const ChannelAffine& op, const Frozen& frozen);

at::Tensor Float(const Add& op, const Call& call);
at::Tensor Float(const Subtract& op, const Call& call);
at::Tensor Float(const Multiply& op, const Call& call);
at::Tensor Float(const Minimum& op, const Call& call);
at::Tensor Float(const Maximum& op, const Call& call);
at::Tensor Float(const PRelu& op, const Call& call);
at::Tensor Float(const Table& op, const Call& call);
at::Tensor Float(const Convert& op, const Call& call);
ExactKernel Exact(const Add& op, const Frozen& frozen);
ExactKernel Exact(const Subtract& op, const Frozen& frozen);
ExactKernel Exact(const Multiply& op, const Frozen& frozen);
ExactKernel Exact(const Minimum& op, const Frozen& frozen);
ExactKernel Exact(const Maximum& op, const Frozen& frozen);
ExactKernel Exact(const PRelu& op, const Frozen& frozen);
ExactKernel Exact(const Table& op, const Frozen& frozen);
ExactKernel Exact(const Convert& op, const Frozen& frozen);

at::Tensor Float(const MaxPool& op, const Call& call);
at::Tensor Float(const AveragePool& op, const Call& call);
at::Tensor Float(const ArgMax& op, const Call& call);
at::Tensor Float(const Mean& op, const Call& call);
at::Tensor Float(const Reduce& op, const Call& call);
ExactKernel Exact(const MaxPool& op, const Frozen& frozen);
ExactKernel Exact(const AveragePool& op, const Frozen& frozen);
ExactKernel Exact(const ArgMax& op, const Frozen& frozen);
ExactKernel Exact(const Mean& op, const Frozen& frozen);
ExactKernel Exact(const Reduce& op, const Frozen& frozen);

at::Tensor Float(const Concat& op, const Call& call);
at::Tensor Float(const Pad& op, const Call& call);
at::Tensor Float(const Slice& op, const Call& call);
at::Tensor Float(const Reshape& op, const Call& call);
at::Tensor Float(const Transpose& op, const Call& call);
ExactKernel Exact(const Concat& op, const Frozen& frozen);
ExactKernel Exact(const Pad& op, const Frozen& frozen);
ExactKernel Exact(const Slice& op, const Frozen& frozen);
ExactKernel Exact(const Reshape& op, const Frozen& frozen);
ExactKernel Exact(const Transpose& op, const Frozen& frozen);

at::Tensor Float(const ResizeNearest& op, const Call& call);
at::Tensor Float(const ResizeBilinear& op, const Call& call);
ExactKernel Exact(const ResizeNearest& op, const Frozen& frozen);
ExactKernel Exact(const ResizeBilinear& op, const Frozen& frozen);

at::Tensor Float(const Softmax& op, const Call& call);
ExactKernel Exact(const Softmax& op, const Frozen& frozen);

at::Tensor Float(const Pairwise& op, const Call& call);
at::Tensor Float(const MatMul& op, const Call& call);
at::Tensor Float(const Normalize& op, const Call& call);
at::Tensor Float(const Gather& op, const Call& call);
// The rows that were looked up follow the indices.
at::Tensor Float(const Embedding& op, const Call& call);
at::Tensor Float(const Positions& op, const Call& call);
at::Tensor Float(const AxisSize& op, const Call& call);

at::Tensor Float(const Cast& op, const Call& call);
at::Tensor Float(const IntegerArithmetic& op, const Call& call);
at::Tensor Float(const Compare& op, const Call& call);
at::Tensor Float(const Select& op, const Call& call);
at::Tensor Float(const Scan& op, const Call& call);
// No output of these has a grid, so no kernel is asked for.
template <typename FloatOp>
  requires(FloatOp::kQuantRule == QuantRule::kFloat || std::is_base_of_v<Counting, FloatOp>)
ExactKernel Exact(const FloatOp& /*op*/, const Frozen& /*frozen*/) {
  return {};
}

// As Cast does. The result is float32, or else int64 within the range of the type.
at::Tensor ToType(const at::Tensor& x, ElementType type);

at::Tensor ScanWith(const Scan& op, const at::Tensor& x,
                    at::Tensor (*cumulative_sum)(const at::Tensor&, int64_t axis));

// Indices along one axis, with the negative ones counted from the end.
at::Tensor ToRows(const at::Tensor& indices, int64_t rows);

// As index_select. Its gradient adds up repeated entries in the same order on every run.
at::Tensor IndexSelect(const at::Tensor& x, int64_t axis, const at::Tensor& indices);

// One term of a table's expression.
at::Tensor Compute(const Term& term, const at::Tensor& x, const std::vector<at::Tensor>& earlier);

// Without gradients: the bits of the device's float kernels, for an operator that HasFixedOrder.
at::Tensor InFixedOrder(const Op& op, const Call& call);

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_OPS_OPS_H_
