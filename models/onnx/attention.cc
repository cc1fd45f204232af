// Attention and rotary embeddings: ONNX's operators, and ONNX Runtime's own.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "models/importing/sizes.h"
#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

// All are [batch, heads, tokens, size of a head].
struct Heads {
  Symbol queries;
  Symbol keys;
  Symbol values;
};

// From [batch, tokens, heads * size]. Any other rank is taken for heads already.
Symbol IntoHeads(const Symbol& x, int64_t count) {
  return x.rank() == 3 ? x.Reshaped({x.size(0), x.size(1), count, -1}).Moved(2, 1) : x;
}

Symbol FromHeads(const Symbol& x) { return x.Moved(1, 2).Reshaped({x.size(0), x.size(2), -1}); }

// Heads that share keys and values become rows of one product.
Symbol Grouped(const Symbol& x, const Symbol& shared) {
  return x.Reshaped({x.size(0), shared.size(1), -1, x.size(3)});
}

Symbol Scores(OnnxNode& node, const Heads& heads) {
  const auto& [queries, keys, values] = heads;
  const float stated = node.attributes.Float("scale", 0);
  const Symbol products = Layer(MatMul{}, {Grouped(queries, keys), keys.Moved(-1, -2)});
  return products.Reshaped({queries.size(0), queries.size(1), queries.size(2), keys.size(2)}) *
         (stated != 0 ? stated : 1 / std::sqrt(static_cast<double>(queries.size(3).factor())));
}

Symbol Mix(const Symbol& weights, const Symbol& values) {
  const Symbol mixed = Layer(MatMul{}, {Grouped(weights, values), values});
  return mixed.Reshaped({weights.size(0), weights.size(1), weights.size(2), values.size(3)});
}

Symbol Attend(const Symbol& scores, const Symbol& values) {
  return FromHeads(Mix(Layer(Softmax{}, {scores}), values));
}

Symbol Capped(OnnxNode& node, const Symbol& scores) {
  const float cap = node.attributes.Float("softcap", 0);
  return cap > 0 ? scores.Map(cap * Apply(Function::kTanh, Expression() / cap)) : scores;
}

// How far each key lies before each query. The queries are the last tokens.
Symbol Distances(const Symbol& scores) {
  const SourceNode& node = scores.node();
  return Symbol::Count(node, scores.size(2), 1) + scores.size(3) - scores.size(2) -
         Symbol::Count(node, scores.size(3));
}

// Applies the padding mask and the bias at those inputs, and causality.
Result<Tensor> Masked(OnnxNode& node, Symbol scores, size_t mask, size_t bias) {
  const float penalty = node.attributes.Float("mask_filter_value", -10000);
  if (node.Has(bias)) scores = scores + node.In(bias);
  if (node.Has(mask)) {
    const Symbol given = node.In(mask);
    if (given.rank() > 3 || !MayEqual(given.size(0), scores.size(0)))
      return Unsupported(
          fmt::format("its mask of shape {} is not supported", ToString(given.shape())));
    const Symbol is_seen = given.rank() == 1
                               ? Less(Symbol::Count(node, scores.size(3)), given.Unsqueezed({1}))
                               : Less(0, given);
    scores = scores + Where(is_seen, Symbol::Zeros(node, {}), penalty)
                          .Unsqueezed(is_seen.rank() == 2 ? Sizes{1, 2} : Sizes{1});
  }
  if (node.attributes.Flag("unidirectional"))
    scores = Where(AtMost(0, Distances(scores)), scores, -INFINITY);
  return scores.result();
}

// Turns pairs of each head's first entries. `cosines` and `sines` are [batch or 1, tokens, pairs].
Symbol Rotated(const Symbol& x, const Symbol& cosines, const Symbol& sines, bool is_interleaved) {
  const int64_t pairs = cosines.size(-1).factor();
  const Symbol a = is_interleaved ? x.Sliced(-1, 0, 2 * pairs, 2) : x.Sliced(-1, 0, pairs);
  const Symbol b = is_interleaved ? x.Sliced(-1, 1, 2 * pairs, 2) : x.Sliced(-1, pairs, 2 * pairs);
  const Symbol cosine = cosines.Unsqueezed({-3});
  const Symbol sine = sines.Unsqueezed({-3});
  const Symbol turned =
      Stacked({(a * cosine) - (b * sine), (a * sine) + (b * cosine)}, is_interleaved ? -1 : -2)
          .Reshaped({x.size(0), x.size(1), x.size(2), 2 * pairs});
  return x.size(-1) == 2 * pairs ? turned : Joined({turned, x.Sliced(-1, 2 * pairs)}, -1);
}

// The tables are at input `first`, and after it.
Symbol RotatedAt(const OnnxNode& node, const Symbol& x, const Symbol& positions, size_t first,
                 bool is_interleaved) {
  // Not as embeddings, which would be quantized and trained.
  const auto rows = [&](size_t table) { return Layer(Gather{}, {positions, node.In(table)}); };
  return Rotated(x, rows(first), rows(first + 1), is_interleaved);
}

// Inputs: x, cosines, sines and positions. Without those, the tables have a row for each token.
Result<Tensor> ImportRotaryEmbedding(OnnxNode& node) {
  node.attributes.Ignore("rotary_embedding_dim");
  const Symbol x = IntoHeads(node.In(0), node.attributes.Int("num_heads", 0));
  const bool is_interleaved = node.attributes.Flag("interleaved");
  const Symbol y = node.Has(3) ? RotatedAt(node, x, node.In(3), 1, is_interleaved)
                               : Rotated(x, node.In(1), node.In(2), is_interleaved);
  return (node.input(0).rank() == 3 ? FromHeads(y) : y).result();
}

// Inputs: x, positions or the first of them, cosines and sines.
Result<Tensor> ImportRuntimeRotaryEmbedding(OnnxNode& node) {
  node.attributes.Ignore("rotary_embedding_dim");
  if (node.attributes.Float("scale", 1) != 1) return Unsupported("its scale must be 1");
  const Symbol given = node.In(0);
  const int64_t stated = node.attributes.Int("num_heads", 0);
  const Symbol x = IntoHeads(
      given, stated > 0
                 ? stated
                 : given.size(2).factor() / std::max<int64_t>(2 * node.In(2).size(1).factor(), 1));
  const Symbol positions =
      node.input(1).rank() == 2 ? node.In(1) : node.In(1) + Symbol::Count(node, x.size(2));
  const Symbol y = RotatedAt(node, x, positions, 2, node.attributes.Flag("interleaved"));
  return (given.rank() == 3 ? FromHeads(y) : y).result();
}

// Inputs: x, weights and a bias for all three projections, a mask, the cache, and a bias for the
// scores.
Result<Tensor> ImportPackedAttention(OnnxNode& node) {
  const Symbol all =
      node.Has(2) ? Product(node.In(0), node.In(1)) + node.In(2) : Product(node.In(0), node.In(1));
  const Sizes widths =
      node.attributes.Find<Sizes>("qkv_hidden_sizes").value_or(Sizes(3, all.size(-1).factor() / 3));
  if (widths.size() != 3 || std::ranges::min(widths) < 1 || std::ranges::max(widths) > INT32_MAX)
    return InvalidModel(fmt::format("its projections have the sizes {}", widths));
  const int64_t count = node.attributes.Int("num_heads", 0);
  const auto part = [&](int64_t start, int64_t width) {
    return IntoHeads(all.Sliced(-1, start, start + width), count);
  };
  Heads heads{part(0, widths[0]), part(widths[0], widths[1]),
              part(widths[0] + widths[1], widths[2])};
  if (node.Has(4)) {
    heads.keys = Joined({node.In(4).Entry(0, 0), heads.keys}, 2);
    heads.values = Joined({node.In(4).Entry(0, 1), heads.values}, 2);
  }
  std::vector<Symbol> outputs = {
      Attend({node, Masked(node, Scores(node, heads), 3, 5)}, heads.values)};
  if (node.output_count > 1) outputs.push_back(Stacked({heads.keys, heads.values}, 0));
  return node.Share(ResultsOf(outputs));
}

// Inputs: queries, keys, values, a bias for all three, a mask, a bias for the scores, and the two
// caches.
Result<Tensor> ImportMultiHeadAttention(OnnxNode& node) {
  if (node.Has(8)) return Unsupported("a cache that is updated in place is not supported");
  const int64_t count = node.attributes.Int("num_heads", 0);
  const int64_t width = node.In(0).size(2).factor();
  const auto part = [&](size_t index, int64_t end) {
    const Symbol x = node.In(index);
    return IntoHeads(node.Has(3) && x.rank() == 3
                         ? x + node.In(3).Sliced(0, static_cast<int64_t>(index) * width, end)
                         : x,
                     count);
  };
  Heads heads{part(0, width), part(1, 2 * width), part(2, INT32_MAX)};
  if (node.Has(6) && node.Has(7)) {
    heads.keys = Joined({node.In(6), heads.keys}, 2);
    heads.values = Joined({node.In(7), heads.values}, 2);
  }
  return node.Share(
      ResultsOf({Attend({node, Masked(node, Scores(node, heads), 4, 5)}, heads.values), heads.keys,
                 heads.values}));
}

// Of the tokens of a GroupQueryAttention: [batch or 1, tokens].
Symbol PositionsAfterCache(const OnnxNode& node, const Dim& tokens) {
  const Dim cached = node.Has(3) ? node.In(3).size(2) : 0;
  if (node.target->gets_kv_cache) return (Symbol::Count(node, tokens) + cached).Unsqueezed({0});
  // The cache must be full, as it is unless it is updated in place or sequences differ in length.
  // Each sequence's tokens then start at its end, and a run fails otherwise.
  const Symbol unused = cached + tokens - 1 - node.In(5).Integers().Reshaped({-1, 1});
  const Symbol start = (unused * Min(Symbol::Operand(cached).Like(unused), 1))
                           .Map(Function::kAbs)
                           .Then([&](const Tensor& x) { return EmitBounded(node, x, 0); }) +
                       cached;
  return start + Symbol::Count(node, tokens);
}

// Inputs: queries or all three, keys, values, the two caches, each sequence's last position, their
// longest length, cosines, sines, positions, and a bias for the scores.
Result<Tensor> ImportGroupQueryAttention(OnnxNode& node) {
  if (!node.Has(5) || node.Has(11) || node.attributes.Int("smooth_softmax", 0) == 1)
    return Unsupported("it needs its lengths, and a plain softmax");
  const int64_t count = std::clamp<int64_t>(node.attributes.Int("num_heads", 0), 0, INT32_MAX);
  const int64_t shared = std::clamp<int64_t>(node.attributes.Int("kv_num_heads", 0), 0, INT32_MAX);
  const bool is_packed = !node.Has(1) || !node.Has(2);
  const Symbol first = IntoHeads(node.In(0), is_packed ? count + (2 * shared) : count);
  Heads heads = is_packed
                    ? Heads{first.Sliced(1, 0, count), first.Sliced(1, count, count + shared),
                            first.Sliced(1, count + shared)}
                    : Heads{first, IntoHeads(node.In(1), shared), IntoHeads(node.In(2), shared)};
  const Symbol positions = PositionsAfterCache(node, first.size(2));
  const bool is_interleaved = node.attributes.Flag("rotary_interleaved");
  if (node.attributes.Flag("do_rotary")) {
    if (!node.Has(7) || !node.Has(8)) return InvalidModel("it lacks its rotary tables");
    for (Symbol* x : {&heads.queries, &heads.keys})
      *x = RotatedAt(node, *x, node.Has(9) ? node.In(9) : positions, 7, is_interleaved);
  }
  if (node.Has(3) && node.Has(4)) {
    heads.keys = Joined({node.In(3), heads.keys}, 2);
    heads.values = Joined({node.In(4), heads.values}, 2);
  }
  Symbol scores = Capped(node, Scores(node, heads));
  if (node.Has(10)) scores = scores + node.In(10);
  const Symbol distances = positions.Unsqueezed({1, 3}) - Symbol::Count(node, scores.size(3));
  const int64_t window = node.attributes.Int("local_window_size", -1);
  const Symbol is_seen =
      window > 0 ? Min(AtMost(0, distances), Less(distances, Dim(window))) : AtMost(0, distances);
  return node.Share(ResultsOf(
      {Attend(Where(is_seen, scores, -INFINITY), heads.values), heads.keys, heads.values}));
}

// Which keys each query of ONNX's Attention sees, apart from a mask of numbers. Empty if all.
std::optional<Symbol> FindSeen(OnnxNode& node, const Symbol& scores,
                               const std::optional<Symbol>& mask) {
  const Symbol keys = Symbol::Count(node, scores.size(3));
  const Symbol queries = Symbol::Count(node, scores.size(2), 1);
  std::vector<Symbol> conditions;
  if (mask)
    conditions.push_back(mask->type() == ElementType::kBool ? *mask : Less(-INFINITY, *mask));
  Symbol distances = queries + (node.Has(4) ? node.In(4).size(2) : 0) - keys;
  if (node.Has(6)) {
    const Symbol lengths = node.In(6).Reshaped({-1, 1, 1, 1});
    conditions.push_back(Less(keys, lengths));
    distances = distances + lengths - scores.size(2);
  }
  const int64_t before = node.attributes.Int("left_window_size", -1);
  const int64_t after = node.attributes.Int("right_window_size", -1);
  if (node.attributes.Flag("is_causal")) conditions.push_back(AtMost(0, distances));
  if (before >= 0) conditions.push_back(AtMost(distances, Dim(before)));
  if (after >= 0) conditions.push_back(AtMost(Dim(-after), distances));
  if (conditions.empty()) return std::nullopt;
  return std::accumulate(conditions.begin() + 1, conditions.end(), conditions[0],
                         [](const Symbol& a, const Symbol& b) { return Min(a, b); });
}

// Inputs: queries, keys, values, a mask, the two caches, and each sequence's length.
Result<Tensor> ImportAttention(OnnxNode& node) {
  node.attributes.Ignore("softmax_precision");
  const int64_t shared = node.attributes.Int("kv_num_heads", 0);
  Heads heads{IntoHeads(node.In(0), node.attributes.Int("q_num_heads", 0)),
              IntoHeads(node.In(1), shared), IntoHeads(node.In(2), shared)};
  if (node.Has(4) && node.Has(5)) {
    heads.keys = Joined({node.In(4), heads.keys}, 2);
    heads.values = Joined({node.In(5), heads.values}, 2);
  }
  // What its last output may be: the scores as they are, capped, masked, and after the softmax.
  std::vector<Symbol> stages(4, Scores(node, heads));
  const Symbol scores = stages[1] = stages[2] = Capped(node, stages[0]);
  std::optional<Symbol> mask;
  if (node.Has(3)) {
    mask = node.In(3);
    const Dim missing = scores.size(3) - mask->size(-1);
    if (missing.is_static())
      mask = mask->Padded(-1, 0, missing, PadMode::kConstant,
                          node.input(3).holds_integers() ? 0 : -INFINITY);
  }
  const std::optional<Symbol> is_seen = FindSeen(node, scores, mask);
  const Symbol bias =
      mask && mask->type() == ElementType::kFloat32 ? *mask : Symbol::Zeros(node, {});
  if (is_seen) stages[2] = scores + Where(*is_seen, bias, -INFINITY);
  if (mask || node.Has(6)) {
    // A query that sees no key gives zeros.
    const Symbol sees_any = is_seen->Reduced(Statistic::kMax, {-1});
    stages[3] = Layer(Softmax{}, {scores + Where(sees_any, Where(*is_seen, bias, -INFINITY), 0)}) *
                sees_any.Floats();
  } else {
    stages[3] = Layer(Softmax{}, {stages[2]});
  }
  const Symbol y = Mix(stages[3], heads.values);
  return node.Share(ResultsOf(
      {node.input(0).rank() == 3 ? FromHeads(y) : y, heads.keys, heads.values,
       stages[std::clamp<int64_t>(node.attributes.Int("qk_matmul_output_mode", 0), 0, 3)]}));
}

constexpr auto kAttentionOperators = std::to_array<Operator>({
    {"Attention", ImportAttention, Variable::kAll, /*splits=*/true, 3},
    {"RotaryEmbedding", ImportRotaryEmbedding, Variable::kAll},
    {"com.microsoft.Attention", ImportPackedAttention, Variable::kAll, /*splits=*/true, 2},
    {"com.microsoft.GroupQueryAttention", ImportGroupQueryAttention, Variable::kAll,
     /*splits=*/true, 1},
    {"com.microsoft.MultiHeadAttention", ImportMultiHeadAttention, Variable::kAll, /*splits=*/true,
     3},
    {"com.microsoft.RotaryEmbedding", ImportRuntimeRotaryEmbedding, Variable::kAll,
     /*splits=*/false, 4},
});

}  // namespace

std::span<const Operator> AttentionOperators() { return kAttentionOperators; }

}  // namespace tare::importing::from_onnx
