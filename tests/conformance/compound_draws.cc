#include "tests/conformance/compound_draws.h"

#include <cmath>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "models/importing/conv_transpose.h"
#include "models/importing/movement.h"
#include "tests/support/results.h"

namespace tare::conformance {
namespace {

using importing::Tensor;

ValueId AppendImported(RandomGraph& random, ValueId x, const auto& emit) {
  const Tensor input{"x", random.graph().values[x].shape, nullptr, x};
  importing::Target target{std::move(random.graph())};
  const size_t first = target.graph.nodes.size();
  const Tensor y = Must(emit(importing::SourceNode{"", "y", {}, &target}, input));
  random.graph() = std::move(target.graph);
  for (size_t i = first; i < random.graph().nodes.size(); ++i)
    random.graph().nodes[i].name = "imported" + std::to_string(i);
  return y.value;
}

template <auto kEmit>
ValueId DrawBlocks(RandomGraph& random, ValueId x) {
  // Blocks of 2x2 must divide its height, its width and its channels.
  const std::vector<int64_t> sizes = random.SizesOf(x);
  const auto lacking = [&](size_t axis, int64_t multiple) {
    return static_cast<int32_t>(multiple - 1 - (sizes[axis] - 1) % multiple);
  };
  const ValueId padded =
      random.Append(Pad{{0, 0, 0, 0}, {0, lacking(1, 2), lacking(2, 2), lacking(3, 4)}}, {x});
  const auto order =
      random.OneIn(2) ? importing::BlockOrder::kChannelLast : importing::BlockOrder::kChannelFirst;
  return AppendImported(random, padded, [&](const auto& node, const Tensor& input) {
    return kEmit(node, input, 2, order);
  });
}

// The first rows of a matrix whose height depends on the data, after filling it up. That gives a
// fixed shape.
ValueId FirstRows(RandomGraph& random, ValueId matrix, int64_t count) {
  const int64_t width = random.graph().values[matrix].shape[1].factor();
  const ValueId filler = random.Integers({count, width}, ElementType::kInt64, -9, -1);
  const ValueId joined = random.Append(Concat{0}, {matrix, filler});
  std::vector<int64_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return random.Append(
      Gather{}, {random.graph().AddConstant("rows", {count}, rows, ElementType::kInt64), joined});
}

}  // namespace

ValueId DrawConvTranspose(RandomGraph& random, ValueId x) {
  const auto axis = [&] {
    WindowAxis along{random.Int(1, 4), random.Int(1, 3), random.OneIn(4) ? 2 : 1};
    along.pad_before = random.Int(0, (along.size - 1) / 2);
    along.pad_after = random.Int(-1, (along.size - 1) / 2);
    return along;
  };
  const int64_t channels = random.SizesOf(x)[3];
  const Conv conv{
      {}, {axis(), axis()}, random.OneIn(3) ? static_cast<int32_t>(std::gcd(channels, 6)) : 1};
  const int64_t outputs = int64_t{conv.groups} * random.Int(1, 3);
  const auto literal = [&](ValueId constant) {
    const std::span<const float> elements = random.graph().values[constant].elements<float>();
    return Tensor::Of({random.SizesOf(constant), std::vector(elements.begin(), elements.end())});
  };
  const Tensor weights = literal(random.Weights(
      {outputs, conv.window.height.size, conv.window.width.size, channels / conv.groups}));
  const Tensor bias = literal(random.Constant({outputs}, -1, 1));
  return AppendImported(random, x, [&](const auto& node, const Tensor& input) {
    return EmitConvTranspose(node, conv, input, weights, bias);
  });
}

ValueId DrawDepthToSpace(RandomGraph& random, ValueId x) {
  return DrawBlocks<importing::EmitDepthToSpace>(random, x);
}

ValueId DrawSpaceToDepth(RandomGraph& random, ValueId x) {
  return DrawBlocks<importing::EmitSpaceToDepth>(random, x);
}

ValueId DrawNonZero(RandomGraph& random, ValueId x) {
  const ValueId mask = random.Append(Compare{Function::kLess}, {random.Constant({}, -1, 2), x});
  const ValueId coordinates = random.Append(Transpose{{1, 0}}, {random.Append(NonZero{}, {mask})});
  return FirstRows(random, coordinates, ElementCount(ToShape(random.SizesOf(x))).factor());
}

ValueId DrawNonMaxSuppression(RandomGraph& random, ValueId scores) {
  const std::vector<int64_t> sizes = random.SizesOf(scores);
  const NonMaxSuppression op{random.Int(1, 9), random.Real(0, 0.6f),
                             random.OneIn(3) ? -INFINITY : random.Real(-1, 1), random.OneIn(2)};
  const ValueId kept = random.Append(op, {random.Operand({sizes[0], sizes[2], 4}), scores});
  return FirstRows(random, kept, sizes[0] * sizes[1] * op.most_per_class);
}

ValueId DrawAttention(RandomGraph& random, ValueId queries) {
  const std::vector<int64_t> sizes = random.SizesOf(queries);
  const bool is_causal = random.OneIn(2);
  // Sometimes past a block of keys, or past the products that int32 holds.
  const int32_t most_keys = random.OneIn(4) ? 600 : 80;
  const int64_t keys = is_causal ? sizes[1] : random.Int(1, most_keys);
  const int64_t heads = std::gcd(sizes[2], random.Int(1, 6));
  const auto one_or = [&](int64_t size) { return random.OneIn(2) ? 1 : size; };
  const Attention op{random.Real(0.1f, 1) / static_cast<float>(sizes[3]),
                     is_causal ? static_cast<int32_t>(keys) + random.Int(0, 70) : 0};
  return random.Append(op, {queries, random.Operand({sizes[0], keys, heads, sizes[3]}),
                            random.Operand({sizes[0], keys, heads, random.Int(1, 80)}),
                            random.Integers({one_or(sizes[0]), one_or(keys)}, ElementType::kBool,
                                            random.Int(0, 1), 1),
                            random.Constant({one_or(sizes[2]), one_or(5)}, -2, 2)});
}

ValueId DrawTokenPositions(RandomGraph& random, ValueId x) {
  const ValueId mask = random.Append(Compare{Function::kLess}, {random.Constant({}, -1, 1), x});
  return random.Append(TokenPositions{static_cast<int32_t>(random.SizesOf(x)[1])}, {mask});
}

}  // namespace tare::conformance
