#include <array>
#include <set>

#include "models/importing/reduction.h"
#include "models/tflite/operators.h"
#include "models/tflite/window.h"

namespace tare::importing::from_tflite {
namespace {

template <typename Pool>
Result<Tensor> ImportPool(const TfliteNode& node) {
  const auto options = node.Options<tflite::Pool2DOptions>();
  TARE_ASSIGN_OR_RETURN(
      const Window2d window,
      MakeWindow(node, options.padding, {options.filter_height, options.filter_width},
                 {options.stride_h, options.stride_w}));
  return Activate(node, options.fused_activation_function,
                  node.Emit(Pool{window}, {node.input(0)}));
}

template <Statistic kReduction>
Result<Tensor> ImportReduction(const TfliteNode& node) {
  const Tensor& x = node.input(0);
  TARE_ASSIGN_OR_RETURN(const Sizes stated, node.Ints(1));
  // An axis may be named twice.
  std::set<int32_t> axes;
  for (const int64_t axis : stated) {
    TARE_ASSIGN_OR_RETURN(const int32_t resolved, ResolveAxis(axis, x.rank()));
    axes.insert(resolved);
  }
  return EmitReduction(node, kReduction, x, {axes.begin(), axes.end()},
                       node.Options<tflite::ReducerOptions>().keep_dims);
}

template <Statistic kExtreme>
Result<Tensor> ImportArgExtreme(const TfliteNode& node) {
  TARE_ASSIGN_OR_RETURN(const int64_t axis, node.Int(1));
  return EmitArgExtreme(node, kExtreme, axis, /*keep_dims=*/false, /*last=*/false);
}

Result<Tensor> ImportCumsum(const TfliteNode& node) {
  const auto options = node.Options<tflite::CumsumOptions>();
  TARE_ASSIGN_OR_RETURN(const int64_t axis, node.Int(1));
  return EmitScan(node, node.input(0), axis, options.exclusive, options.reverse);
}

constexpr auto kPoolOperators = std::to_array<Operator>({
    {Code::ARG_MAX, ImportArgExtreme<Statistic::kMax>, 2},
    {Code::ARG_MIN, ImportArgExtreme<Statistic::kMin>, 2},
    {Code::AVERAGE_POOL_2D, ImportPool<AveragePool>},
    {Code::CUMSUM, ImportCumsum, 2},
    {Code::MAX_POOL_2D, ImportPool<MaxPool>},
    {Code::MEAN, ImportReduction<Statistic::kMean>, 2},
    {Code::REDUCE_ALL, ImportReduction<Statistic::kMin>, 2},
    {Code::REDUCE_ANY, ImportReduction<Statistic::kMax>, 2},
    {Code::REDUCE_MAX, ImportReduction<Statistic::kMax>, 2},
    {Code::REDUCE_MIN, ImportReduction<Statistic::kMin>, 2},
    {Code::REDUCE_PROD, ImportReduction<Statistic::kProduct>, 2},
    {Code::SUM, ImportReduction<Statistic::kSum>, 2},
});

}  // namespace

std::span<const Operator> PoolOperators() { return kPoolOperators; }

}  // namespace tare::importing::from_tflite
