// The operators that ONNX Runtime's optimizer leaves in a file, apart from attention.
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "models/importing/activation.h"
#include "models/importing/normalization.h"
#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

Symbol Biased(const OnnxNode& node, const Symbol& x, size_t bias) {
  return node.Has(bias) ? x + node.In(bias) : x;
}

template <bool kByTanh>
Result<Tensor> ImportBiasedGelu(OnnxNode& node) {
  return Biased(node, node.In(0), 1).Map(formulas::Gelu(kByTanh)).result();
}

Result<Tensor> ImportQuickGelu(OnnxNode& node) {
  return node.In(0)
      .Map(Expression() *
           Apply(Function::kSigmoid, Expression() * node.attributes.Float("alpha", 1.702f)))
      .result();
}

Result<Tensor> ImportFusedMatMul(OnnxNode& node) {
  const auto side = [&](size_t index, const std::string& letter) {
    const Symbol x =
        node.attributes.Flag("transBatch" + letter) ? node.In(index).Moved(0, -2) : node.In(index);
    return node.attributes.Flag("trans" + letter) && x.rank() > 1 ? x.Moved(-1, -2) : x;
  };
  const Symbol a = side(0, "A");
  return (Product(a, side(1, "B")) * node.attributes.Float("alpha", 1)).result();
}

// The first three inputs are those of `type`.
Result<Tensor> ImportActivated(OnnxNode& node, const char* type, std::vector<float> alphas,
                               std::vector<float> betas) {
  std::vector<Symbol> inputs = {node.In(0), node.In(1)};
  if (node.Has(2)) inputs.push_back(node.In(2));
  TARE_ASSIGN_OR_RETURN(
      const Expression activation,
      NamedActivation(node.attributes.Text("activation", "Affine"), alphas, betas));
  return Biased(node, ImportAs(node, type, inputs), 3).Map(activation).result();
}

Result<Tensor> ImportFusedConv(OnnxNode& node) {
  const std::vector<float> numbers = node.attributes.Floats("activation_params");
  return ImportActivated(node, "Conv", numbers, {numbers.rbegin(), numbers.rend()});
}

Result<Tensor> ImportFusedGemm(OnnxNode& node) {
  const auto list = [&](const char* name) {
    const std::optional<float> number = node.attributes.Find<float>(name);
    return number ? std::vector{*number} : std::vector<float>();
  };
  return ImportActivated(node, "Gemm", list("activation_alpha"), list("activation_beta"));
}

// Its fourth output is the sum that it normalizes.
template <bool kCenters>
Result<Tensor> ImportSkipNormalization(OnnxNode& node) {
  if (node.output_index == 1 || node.output_index == 2)
    return Unsupported("its statistics are not supported as outputs");
  const Symbol sum = Biased(node, node.In(0), kCenters ? 4 : 3) + node.In(1);
  const Symbol y =
      Normalized(sum, -1, node.attributes.Float("epsilon", 1e-12f), kCenters) * node.In(2);
  if (node.output_index == 3) return sum.result();
  return (kCenters ? Biased(node, y, 3) : y).result();
}

// Inputs: ids, segment ids, the three tables, a scale, a shift, a mask and positions.
Result<Tensor> ImportEmbedLayerNormalization(OnnxNode& node) {
  node.attributes.Ignore("mask_index_type");
  if (!node.Has(2) || !node.Has(3) || !node.Has(5))
    return InvalidModel("it lacks a table or its scale");
  const Symbol ids = node.In(0);
  Symbol sum = node.In(2).Gathered(0, ids) +
               node.In(3).Gathered(0, node.Has(8) ? node.In(8) : Symbol::Count(node, ids.size(1)));
  if (node.Has(1) && node.Has(4)) sum = sum + node.In(4).Gathered(0, node.In(1));
  const Symbol y =
      Biased(node, Normalized(sum, -1, node.attributes.Float("epsilon", 1e-12f)) * node.In(5), 6);
  const Symbol lengths =
      (node.Has(7) ? node.In(7) : ids * 0).Reduced(Statistic::kSum, {1}, /*keep_dims=*/false);
  return node.Share(ResultsOf({y, lengths, sum}));
}

constexpr auto kFusedOperators = std::to_array<Operator>({
    {"com.microsoft.BiasGelu", ImportBiasedGelu<false>, Variable::kAll, /*splits=*/false, 2},
    {"com.microsoft.EmbedLayerNormalization", ImportEmbedLayerNormalization, Variable::kAll,
     /*splits=*/true, 1},
    {"com.microsoft.FastGelu", ImportBiasedGelu<true>, Variable::kAll, /*splits=*/false, 1},
    {"com.microsoft.FusedConv", ImportFusedConv, Variable::kAll, /*splits=*/false, 2},
    {"com.microsoft.FusedGemm", ImportFusedGemm, Variable::kAll, /*splits=*/false, 2},
    {"com.microsoft.FusedMatMul", ImportFusedMatMul, Variable::kAll, /*splits=*/false, 2},
    {"com.microsoft.Gelu", ImportBiasedGelu<false>, Variable::kAll, /*splits=*/false, 1},
    {"com.microsoft.QuickGelu", ImportQuickGelu, Variable::kAll, /*splits=*/false, 1},
    {"com.microsoft.SkipLayerNormalization", ImportSkipNormalization<true>, Variable::kAll,
     /*splits=*/true, 3},
    {"com.microsoft.SkipSimplifiedLayerNormalization", ImportSkipNormalization<false>,
     Variable::kAll, /*splits=*/true, 3},
});

}  // namespace

std::span<const Operator> FusedOperators() { return kFusedOperators; }

}  // namespace tare::importing::from_onnx
