#include "models/importing/normalization.h"

#include <array>
#include <limits>
#include <numeric>
#include <span>

#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

// Over all axes from one on. Further outputs are the mean, if it centers, and the inverse
// deviation.
template <bool kCenters>
Result<Tensor> ImportNormalization(OnnxNode& node) {
  node.attributes.Ignore("stash_type");
  TARE_ASSIGN_OR_RETURN(const int32_t axis, node.Axis(-1));
  const Symbol x = node.In(0);
  const float epsilon = node.attributes.Float("epsilon", 1e-5f);
  if (node.output_index == 0) {
    const Symbol y = Normalized(x, axis, epsilon, kCenters) * node.In(1);
    return (node.Has(2) ? y + node.In(2) : y).result();
  }
  Sizes axes(x.rank() - axis);
  std::iota(axes.begin(), axes.end(), axis);
  const Symbol mean = x.Reduced(Statistic::kMean, axes);
  if (kCenters && node.output_index == 1) return mean.result();
  const Symbol deviations = kCenters ? x - mean : x;
  return (deviations * deviations)
      .Reduced(Statistic::kMean, axes)
      .Map(1.0f / Apply(Function::kSqrt, Expression() + epsilon))
      .result();
}

// Inputs 1 and 2 have an entry for each channel, or for each group.
Result<Tensor> NormalizeGroups(OnnxNode& node, const Dim& groups) {
  const Symbol x = node.In(0);
  if (x.rank() < 2) return InvalidModel("its input has no channels");
  const Symbol y =
      Normalized(x.Reshaped({x.size(0), groups, -1}), 2, node.attributes.Float("epsilon", 1e-5f));
  const Dim scales = node.In(1).size(0);
  const Symbol rows = y.Reshaped({x.size(0), scales, -1});
  return ((rows * node.In(1).Reshaped({scales, 1})) + node.In(2).Reshaped({scales, 1}))
      .Reshaped(x.shape())
      .result();
}

Result<Tensor> ImportInstanceNormalization(OnnxNode& node) {
  return NormalizeGroups(node, node.In(0).size(1));
}

Result<Tensor> ImportGroupNormalization(OnnxNode& node) {
  node.attributes.Ignore("stash_type");
  return NormalizeGroups(node, node.attributes.Int("num_groups", 0));
}

Result<Tensor> ImportLrn(OnnxNode& node) {
  const int64_t size = node.attributes.Int("size", 0);
  if (size < 1) return InvalidModel("its size is not positive");
  const LocalResponse response{(size - 1) / 2, size / 2, node.attributes.Float("bias", 1),
                               node.attributes.Float("alpha", 1e-4f) / static_cast<float>(size),
                               node.attributes.Float("beta", 0.75f)};
  return node.In(0)
      .Moved(1, -1)
      .Then([&](const Tensor& x) { return EmitLocalResponse(node, x, response); })
      .Moved(-1, 1)
      .result();
}

Result<Tensor> ImportLpNormalization(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const int32_t axis, node.Axis(-1));
  const Symbol x = node.In(0);
  const Symbol norm = node.attributes.Int("p", 2) == 1 ? x.Map(Function::kAbs).Sum({axis})
                                                       : (x * x).Sum({axis}).Map(Function::kSqrt);
  // Zeros stay zeros.
  return (x / Max(norm, std::numeric_limits<float>::min())).result();
}

constexpr auto kNormalizationOperators = std::to_array<Operator>({
    {"GroupNormalization", ImportGroupNormalization, Variable::kAll, /*splits=*/false, 3},
    {"InstanceNormalization", ImportInstanceNormalization, Variable::kAll},
    {"LRN", ImportLrn},
    {"LayerNormalization", ImportNormalization<true>, Variable::kAll, /*splits=*/true, 2},
    {"LpNormalization", ImportLpNormalization},
    {"RMSNormalization", ImportNormalization<false>, Variable::kAll},
    {"SimplifiedLayerNormalization", ImportNormalization<false>, Variable::kAll, /*splits=*/true,
     2},
});

}  // namespace

std::span<const Operator> NormalizationOperators() { return kNormalizationOperators; }

}  // namespace tare::importing::from_onnx
