#include "models/importing/reduction.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

// The axes that a reduction is over.
struct Over {
  Sizes axes;
  bool keep_dims = true;

  Symbol operator()(Statistic statistic, const Symbol& x) const {
    return x.Reduced(statistic, axes, keep_dims);
  }
};

Sizes AxesFrom(int32_t first, int32_t rank) {
  Sizes axes(std::max(rank - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

template <Statistic kStatistic>
Symbol Plainly(const Over& over, const Symbol& x) {
  return over(kStatistic, x);
}

Symbol L1(const Over& over, const Symbol& x) {
  return over(Statistic::kSum, x.Map(Function::kAbs));
}

Symbol SumSquare(const Over& over, const Symbol& x) {
  return over(Statistic::kSum, x.Map(Expression() * Expression()));
}

Symbol L2(const Over& over, const Symbol& x) { return SumSquare(over, x).Map(Function::kSqrt); }

Symbol LogSum(const Over& over, const Symbol& x) {
  return over(Statistic::kSum, x).Map(Function::kLog);
}

Symbol LogSumExp(const Over& over, const Symbol& x) {
  const Symbol lowered = x - x.Reduced(Statistic::kMax, over.axes);
  return LogSum(over, lowered.Map(Function::kExp)) + over(Statistic::kMax, x);
}

template <Symbol (*kReduce)(const Over&, const Symbol&), int kAxesAreInputSince = 18>
Result<Tensor> ImportReduction(OnnxNode& node) {
  Over over{.keep_dims = node.attributes.Flag("keepdims", true)};
  TARE_ASSIGN_OR_RETURN(over.axes, node.Axes(kAxesAreInputSince));
  if (!node.attributes.Flag("noop_with_empty_axes") && over.axes.empty())
    over.axes = AxesFrom(0, node.input(0).rank());
  return kReduce(over, node.In(0)).result();
}

template <Statistic kStatistic>
Result<Tensor> ImportGlobalPool(OnnxNode& node) {
  return node.In(0).Reduced(kStatistic, AxesFrom(2, node.input(0).rank())).result();
}

Result<Tensor> ImportGlobalLpPool(OnnxNode& node) {
  node.stays_float = true;
  const auto power = static_cast<float>(node.attributes.Int("p", 2));
  const Symbol powers = Combine(Function::kPow, node.In(0).Map(Function::kAbs), power);
  return Combine(Function::kPow, powers.Sum(AxesFrom(2, powers.rank())), 1 / power).result();
}

Result<Tensor> ImportCumSum(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const int64_t axis, node.Int(1));
  return EmitScan(node, node.input(0), axis, node.attributes.Flag("exclusive"),
                  node.attributes.Flag("reverse"));
}

// Each round doubles how many entries a product holds.
Result<Tensor> ImportCumProd(OnnxNode& node) {
  node.stays_float = true;
  TARE_ASSIGN_OR_RETURN(const int64_t stated, node.Int(1));
  TARE_ASSIGN_OR_RETURN(const int32_t axis, ResolveAxis(stated, node.input(0).rank()));
  Symbol y = node.In(0);
  const Dim size = y.size(axis);
  if (!size.is_static()) return node.NeedsSizes("a cumulative product", {size});
  const int64_t forward = node.attributes.Flag("reverse") ? -1 : 1;
  const auto shifted = [&](int64_t by) {
    return y.Padded(axis, by * forward, -by * forward, PadMode::kConstant, 1);
  };
  if (node.attributes.Flag("exclusive")) y = shifted(1);
  for (int64_t by = 1; by < size.factor(); by *= 2) y = y * shifted(by);
  return y.result();
}

template <Statistic kExtreme>
Result<Tensor> ImportArgExtreme(OnnxNode& node) {
  return EmitArgExtreme(node, kExtreme, node.attributes.Int("axis", 0),
                        node.attributes.Flag("keepdims", true),
                        node.attributes.Flag("select_last_index"));
}

constexpr auto kReductionOperators = std::to_array<Operator>({
    {"ArgMax", ImportArgExtreme<Statistic::kMax>},
    {"ArgMin", ImportArgExtreme<Statistic::kMin>},
    {"CumProd", ImportCumProd},
    {"CumSum", ImportCumSum},
    {"GlobalAveragePool", ImportGlobalPool<Statistic::kMean>},
    {"GlobalLpPool", ImportGlobalLpPool},
    {"GlobalMaxPool", ImportGlobalPool<Statistic::kMax>},
    {"ReduceL1", ImportReduction<L1>},
    {"ReduceL2", ImportReduction<L2>},
    {"ReduceLogSum", ImportReduction<LogSum>},
    {"ReduceLogSumExp", ImportReduction<LogSumExp>},
    {"ReduceMax", ImportReduction<Plainly<Statistic::kMax>>},
    {"ReduceMean", ImportReduction<Plainly<Statistic::kMean>>},
    {"ReduceMin", ImportReduction<Plainly<Statistic::kMin>>},
    {"ReduceProd", ImportReduction<Plainly<Statistic::kProduct>>},
    {"ReduceSum", ImportReduction<Plainly<Statistic::kSum>, 13>},
    {"ReduceSumSquare", ImportReduction<SumSquare>},
});

}  // namespace

std::span<const Operator> ReductionOperators() { return kReductionOperators; }

}  // namespace tare::importing::from_onnx
