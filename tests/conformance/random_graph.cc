#include "tests/conformance/random_graph.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "calib/model/scales.h"
#include "models/quant/placement.h"
#include "models/quant/precision.h"
#include "tests/support/calibration.h"
#include "tests/support/results.h"

namespace tare::conformance {
namespace {

int64_t Count(const std::vector<int64_t>& sizes) { return ElementCount(ToShape(sizes)).factor(); }

float NearestPowerOfTwo(float x) { return std::exp2(std::round(std::log2(x))); }

}  // namespace

RandomGraph::RandomGraph(uint32_t seed) : random_(seed), flavor_(static_cast<Flavor>(seed % 3)) {}

std::vector<int64_t> RandomGraph::SizesOf(ValueId value) const {
  return Evaluate(graph_.values[value].shape).value();
}

// The standard's distributions differ from library to library; its engines do not.
int32_t RandomGraph::Int(int32_t min, int32_t max) {
  return min + static_cast<int32_t>(random_() % static_cast<uint32_t>(max - min + 1));
}

float RandomGraph::Real(float min, float max) {
  return min + (max - min) * static_cast<float>(Int(0, 1 << 24)) * 0x1p-24f;
}

std::vector<int64_t> RandomGraph::DrawSizes(int32_t rank) {
  std::vector<int64_t> sizes(rank);
  for (int64_t& size : sizes) size = Int(1, rank > 4 ? 3 : 9);
  if (rank >= 4) sizes.front() = Int(1, 2);
  if (OneIn(2)) sizes.back() = Int(1, 70);
  return sizes;
}

ElementType RandomGraph::DrawIntegerType() {
  using enum ElementType;
  return std::array{kInt64, kInt64, kInt32, kInt16, kInt8, kUint8, kBool}.at(Int(0, 6));
}

int64_t RandomGraph::DrawInteger(ElementType type) {
  if (flavor_ == Flavor::kSaturated && OneIn(3))
    return OneIn(2) ? LowestOf(type) : HighestOf(type) - Int(0, 1);
  return Wrap(OneIn(2) ? Int(-2, 2) : Int(-100'000, 100'000), type);
}

ValueId RandomGraph::Input(const std::vector<int64_t>& sizes, ElementType type) {
  return graph_.AddInput(std::string("x").append(std::to_string(graph_.inputs.size())),
                         ToShape(sizes), type);
}

ValueId RandomGraph::Constant(const std::vector<int64_t>& sizes, float min, float max) {
  std::vector<float> values(Count(sizes));
  std::ranges::generate(values, [&] { return Real(min, max); });
  return graph_.AddConstant("constant", ToShape(sizes), std::move(values));
}

ValueId RandomGraph::Weights(const std::vector<int64_t>& sizes) {
  const int64_t depth = Count(sizes) / sizes[0];
  std::vector<float> values;
  for (int64_t channel = 0; channel < sizes[0]; ++channel) {
    // Keeps the outputs about as large as the inputs.
    float step = std::exp2(static_cast<float>(Int(-7, -6)) -
                           std::floor(std::log2(static_cast<float>(depth)) / 2));
    if (flavor_ != Flavor::kTies) step *= Real(0.7f, 1.4f);
    const bool one_sign = flavor_ == Flavor::kSaturated && OneIn(2);
    for (int64_t i = 0; i < depth; ++i) {
      const bool extreme = i == 0 || flavor_ == Flavor::kSaturated;
      const int32_t code = extreme ? (one_sign || OneIn(2) ? -127 : 127) : Int(-127, 127);
      values.push_back(static_cast<float>(code) * step);
    }
  }
  return graph_.AddConstant("weights", ToShape(sizes), std::move(values));
}

ValueId RandomGraph::Integers(const std::vector<int64_t>& sizes, ElementType type, int32_t min,
                              int32_t max) {
  std::vector<int64_t> integers(Count(sizes));
  std::ranges::generate(integers, [&] { return Wrap(Int(min, max), type); });
  return graph_.AddConstant("integers", ToShape(sizes), std::move(integers), type);
}

ValueId RandomGraph::Operand(const std::vector<int64_t>& sizes, ElementType type) {
  for (const Node& node : graph_.nodes) {
    if (graph_.values[node.output].shape == ToShape(sizes) && TypeOf(node.output) == type &&
        !OneIn(3))
      return node.output;
  }
  if (type != ElementType::kFloat32)
    return OneIn(3) ? Integers(sizes, type, -9, 9) : Input(sizes, type);
  return OneIn(3) ? Constant(sizes, Real(-2, 0), Real(0, 2)) : Input(sizes);
}

ValueId RandomGraph::Append(Op op, std::vector<ValueId> inputs) {
  std::string name = std::string(NameOf(op)) + std::to_string(graph_.nodes.size());
  return Must(graph_.AddNode(std::move(name), std::move(op), std::move(inputs)));
}

std::vector<Array> RandomGraph::DrawData(int64_t samples) {
  std::vector<Array> data;
  for (const Port& input : graph_.inputs) {
    Array& array = data.emplace_back(Array{SizesOf(input.value)});
    array.shape.insert(array.shape.begin(), samples);
    if (const ElementType type = TypeOf(input.value); type != ElementType::kFloat32) {
      std::vector<int64_t> integers(Count(array.shape));
      std::ranges::generate(integers, [&] { return DrawInteger(type); });
      array = Array::OfIntegers(array.shape, std::move(integers));
      continue;
    }
    const float min = OneIn(4) ? 0 : Real(-3, -0.1f);
    const float max = OneIn(8) ? 0 : Real(0.1f, 3);
    for (int64_t i = Count(array.shape); i > 0; --i) {
      const bool extreme = flavor_ == Flavor::kSaturated && !OneIn(8);
      array.values.push_back(extreme ? (OneIn(4) ? min : max) : Real(min, max));
    }
  }
  return data;
}

void RandomGraph::AddExtremes(std::vector<Array>& data) {
  constexpr std::array kExtremes{0.0f, -0.0f, 1e-40f, -1e-45f, 3e38f, -3e38f, INFINITY, -INFINITY};
  const float factor = OneIn(3) ? 1e-38f : 1;
  const int32_t last = OneIn(2) ? 3 : kExtremes.size() - 1;
  const int32_t rarity = OneIn(2) ? 2 : 30;
  for (Array& array : data) {
    if (!array.integers.empty()) continue;
    for (float& x : array.values) x = OneIn(rarity) ? kExtremes.at(Int(0, last)) : x * factor;
  }
}

Recipe RandomGraph::DrawRecipe(Widths widths) {
  Recipe recipe{.weights = {.observer = "minmax"}, .activations = {.observer = "minmax"}};
  if (widths == Widths::kDynamic) recipe.dynamic.mode = DynamicRecipe::Mode::kPerRow;
  if (widths == Widths::kInt16) recipe.activations.bits = kMostBits;
  const bool mixes = widths == Widths::kMixed;
  recipe.calibration.smoothing = mixes ? 0.5 : 0;
  for (Node& node : graph_.nodes) {
    Rule& rule = recipe.rules.emplace_back(Rule{.name = node.name});
    rule.keep_float =
        widths == Widths::kFloat || ((widths == Widths::kNarrowOrFloat || mixes) && OneIn(4));
    node.stays_float = widths == Widths::kDecoding && MayStayFloat(graph_, node);
    if (node.stays_float) rule.keep_float = true;
    if (*rule.keep_float || widths == Widths::kInt8) continue;
    if (widths != Widths::kInt16 && OneIn(2))
      rule.activations.bits = Int(kFewestBits, mixes ? kMostBits : kDeviceBits);
    if (IsProduct(node.op) && (widths == Widths::kDynamic || (mixes && OneIn(4))))
      rule.dynamic = true;
    if (mixes && RuleOf(node.op) == QuantRule::kWeighted && OneIn(2))
      rule.output = OneIn(2) || rule.dynamic ? Rule::Output::kFloat : Rule::Output::kInt16;
    if ((widths == Widths::kInt16 || mixes) && OneIn(2)) continue;
    rule.weights.bits = Int(kFewestBits, kDeviceBits);
    if (rule.weights.bits < kDeviceBits && OneIn(2)) rule.weights.grid = GridKind::kUniform;
  }
  return recipe;
}

void RandomGraph::Narrow(AffineParams& grid) {
  const int32_t dropped = Int(0, BitsOf(grid) - kFewestBits);
  grid = {std::ldexp(grid.scale, dropped), grid.zero_point >> dropped, grid.min >> dropped,
          grid.max >> dropped};
}

void RandomGraph::Bend(AffineParams& grid) {
  grid.scale =
      flavor_ == Flavor::kTies ? NearestPowerOfTwo(grid.scale) : grid.scale * Real(0.2f, 1);
  // Leaves room below a ReLU's 0, so that its bound has work to do.
  if (OneIn(3)) grid.zero_point = Int(grid.min, grid.max);
}

Graph RandomGraph::Calibrate(const std::vector<Array>& data, Widths widths) {
  Graph calibrated = Must(tare::Calibrate(graph_, DrawRecipe(widths), data));
  const std::vector<ValueId> owners = FindGridOwners(calibrated);
  for (ValueId id = 0; id < owners.size(); ++id) {
    Value& value = calibrated.values[id];
    if (flavor_ == Flavor::kTies) {
      for (AffineParams& grid : value.channel_grids) grid.scale = NearestPowerOfTwo(grid.scale);
    }
    if (!value.grid || owners[id] != id) continue;
    // The file allows any tensor but an input to be narrow, though no recipe asks for it.
    const bool is_input = std::ranges::any_of(
        calibrated.inputs, [&](const Port& port) { return owners[port.value] == id; });
    if (widths != Widths::kInt8 && widths != Widths::kInt16 && !is_input) Narrow(*value.grid);
    if (flavor_ != Flavor::kCalibrated) Bend(*value.grid);
  }
  for (ValueId id = 0; id < owners.size(); ++id) {
    calibrated.values[id].grid = calibrated.values[owners[id]].grid;
  }
  Must(SolveForMasters(calibrated));
  return calibrated;
}

}  // namespace tare::conformance
