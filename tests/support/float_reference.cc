#include "tests/support/float_reference.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <utility>
#include <variant>

#include "tests/support/attention_reference.h"
#include "tests/support/recurrent_reference.h"
#include "tests/support/reference_array.h"
#include "tests/support/selection_reference.h"

namespace tare {
namespace {

using reference::Array;
using reference::ForEachIndex;
using reference::Index;
using reference::Inputs;

// Visits the taps of the window at `at` that fall inside the image.
void ForEachTap(const Window2d& window, const Array& x, const Index& at,
                const std::function<void(int64_t tap, int64_t pixel)>& visit) {
  for (int32_t i = 0; i < window.height.size; ++i) {
    for (int32_t j = 0; j < window.width.size; ++j) {
      const int64_t row = window.height.Position(at[1], i);
      const int64_t column = window.width.Position(at[2], j);
      if (row < 0 || row >= x.shape[1] || column < 0 || column >= x.shape[2]) continue;
      visit((i * window.width.size) + j,
            ((((at[0] * x.shape[1]) + row) * x.shape[2]) + column) * x.shape[3]);
    }
  }
}

double Finish(const Weighted& op, const Inputs& in, int64_t channel, double product) {
  const auto parameter = [&](size_t index) { return in[index]->elements[channel]; };
  const double y = product + parameter(Weighted::kBias);
  if (!op.batch_norm_epsilon) return y;
  const double deviation = std::sqrt(parameter(Weighted::kVariance) + *op.batch_norm_epsilon);
  return ((y - parameter(Weighted::kMean)) / deviation * parameter(Weighted::kGamma)) +
         parameter(Weighted::kBeta);
}

double Element(const Conv& op, const Inputs& in, const Index& at) {
  const Index& shape = in[1]->shape;
  const int64_t first_channel = at[3] / (shape[0] / op.groups) * shape[3];
  double sum = 0;
  ForEachTap(op.window, *in[0], at, [&](int64_t tap, int64_t pixel) {
    const int64_t row = ((at[3] * shape[1] * shape[2]) + tap) * shape[3];
    for (int64_t c = 0; c < shape[3]; ++c) {
      sum += in[0]->elements[pixel + first_channel + c] * in[1]->elements[row + c];
    }
  });
  return Finish(op, in, at[3], sum);
}

double Element(const FullyConnected& op, const Inputs& in, const Index& at) {
  double sum = 0;
  Index from = at;
  for (from.back() = 0; from.back() < in[1]->shape[1]; ++from.back()) {
    sum += in[0]->At(from) * in[1]->At({at.back(), from.back()});
  }
  return Finish(op, in, at.back(), sum);
}

double Element(const ChannelAffine& op, const Inputs& in, const Index& at) {
  return Finish(op, in, at.back(), in[0]->At(at) * in[1]->elements[at.back()]);
}

double Element(const Add& /*op*/, const Inputs& in, const Index& at) {
  return in[0]->At(at) + in[1]->At(at);
}

double Element(const Subtract& /*op*/, const Inputs& in, const Index& at) {
  return in[0]->At(at) - in[1]->At(at);
}

double Element(const Multiply& /*op*/, const Inputs& in, const Index& at) {
  return in[0]->At(at) * in[1]->At(at);
}

double Element(const Minimum& /*op*/, const Inputs& in, const Index& at) {
  return std::min(in[0]->At(at), in[1]->At(at));
}

double Element(const Maximum& /*op*/, const Inputs& in, const Index& at) {
  return std::max(in[0]->At(at), in[1]->At(at));
}

double Element(const PRelu& /*op*/, const Inputs& in, const Index& at) {
  return in[0]->At(at) * (in[0]->At(at) < 0 ? in[1]->At(at) : 1);
}

double Element(const LookupTable& op, const Inputs& in, const Index& at) {
  return op.expression(in[0]->At(at));
}

double Element(const MaxPool& op, const Inputs& in, const Index& at) {
  double most = -std::numeric_limits<double>::infinity();
  ForEachTap(op.window, *in[0], at, [&](int64_t /*tap*/, int64_t pixel) {
    most = std::max(most, in[0]->elements[pixel + at[3]]);
  });
  return most;
}

double Element(const AveragePool& op, const Inputs& in, const Index& at) {
  double sum = 0;
  int count = 0;
  ForEachTap(op.window, *in[0], at, [&](int64_t /*tap*/, int64_t pixel) {
    sum += in[0]->elements[pixel + at[3]];
    ++count;
  });
  return sum / (op.count_padding ? op.window.height.size * op.window.width.size : count);
}

std::vector<double> EntriesOf(const Reduction& op, const Array& x, Index at) {
  Index reduced;
  for (const int32_t axis : op.axes) {
    if (!op.keep_dims) at.insert(at.begin() + axis, 0);
    reduced.push_back(x.shape[axis]);
  }
  std::vector<double> entries;
  ForEachIndex(reduced, [&](const Index& index) {
    for (size_t i = 0; i < index.size(); ++i) at[op.axes[i]] = index[i];
    entries.push_back(x.At(at));
  });
  return entries;
}

double Element(const Mean& op, const Inputs& in, const Index& at) {
  const std::vector<double> entries = EntriesOf(op, *in[0], at);
  return std::accumulate(entries.begin(), entries.end(), 0.0) / static_cast<double>(entries.size());
}

double Element(const Reduce& op, const Inputs& in, const Index& at) {
  const std::vector<double> entries = EntriesOf(op, *in[0], at);
  if (op.function == ReduceFunction::kSum)
    return std::accumulate(entries.begin(), entries.end(), 0.0);
  return op.function == ReduceFunction::kMin ? std::ranges::min(entries)
                                             : std::ranges::max(entries);
}

double Element(const Concat& op, const Inputs& in, Index at) {
  auto part = in.begin();
  while (at[op.axis] >= (*part)->shape[op.axis]) at[op.axis] -= (*part++)->shape[op.axis];
  return (*part)->At(at);
}

double Element(const Pad& op, const Inputs& in, Index at) {
  for (size_t axis = 0; axis < at.size(); ++axis) {
    at[axis] -= op.before[axis];
    const int64_t size = in[0]->shape[axis];
    if (at[axis] >= 0 && at[axis] < size) continue;
    if (op.mode == PadMode::kConstant) return op.value;
    at[axis] = PadSource(op.mode, at[axis], size);
  }
  return in[0]->At(at);
}

double Element(const Slice& op, const Inputs& in, Index at) {
  for (size_t axis = 0; axis < at.size(); ++axis) {
    at[axis] = op.axes[axis].First(in[0]->shape[axis]) + (at[axis] * op.axes[axis].step);
  }
  return in[0]->At(at);
}

std::pair<Neighbours, Neighbours> Around(const ImageResize& op, const Array& x, const Index& at) {
  return {op.rows.Around(at[1], x.shape[1], op.height.factor()),
          op.columns.Around(at[2], x.shape[2], op.width.factor())};
}

double Element(const ResizeNearest& op, const Inputs& in, const Index& at) {
  const auto [rows, columns] = Around(op, *in[0], at);
  return in[0]->At({at[0], rows.Nearest(op.rule), columns.Nearest(op.rule), at[3]});
}

double Element(const ResizeBilinear& op, const Inputs& in, const Index& at) {
  const auto [rows, columns] = Around(op, *in[0], at);
  const auto along = [&](int64_t row) {
    return std::lerp(in[0]->At({at[0], row, columns.first, at[3]}),
                     in[0]->At({at[0], row, columns.second, at[3]}), columns.fraction);
  };
  return std::lerp(along(rows.first), along(rows.second), rows.fraction);
}

double Element(const ArgMax& op, const Inputs& in, Index at) {
  std::vector<double> entries;
  for (; at[op.axis] < in[0]->shape[op.axis]; ++at[op.axis]) entries.push_back(in[0]->At(at));
  // minmax_element finds the last of the largest, and max_element the first.
  const auto found =
      op.last ? std::ranges::minmax_element(entries).max : std::ranges::max_element(entries);
  return static_cast<double>(found - entries.begin());
}

double Element(const Reshape& op, const Inputs& in, const Index& at) {
  int64_t position = 0;
  for (size_t axis = 0; axis < at.size(); ++axis) {
    position = (position * op.shape[axis].factor()) + at[axis];
  }
  return in[0]->elements[position];
}

double Element(const Transpose& op, const Inputs& in, const Index& at) {
  Index from(at.size());
  for (size_t axis = 0; axis < at.size(); ++axis) from[op.permutation[axis]] = at[axis];
  return in[0]->At(from);
}

double Element(const Convert& /*op*/, const Inputs& in, const Index& at) { return in[0]->At(at); }

double Element(const Softmax& /*op*/, const Inputs& in, const Index& at) {
  double sum = 0;
  Index from = at;
  for (from.back() = 0; from.back() < in[0]->shape.back(); ++from.back()) {
    sum += std::exp(in[0]->At(from) - in[0]->At(at));
  }
  return 1 / sum;
}

double Element(const Pairwise& op, const Inputs& in, const Index& at) {
  return Compute(op.function, in[0]->At(at), in[1]->At(at));
}

double Element(const MatMul& /*op*/, const Inputs& in, const Index& at) {
  double sum = 0;
  Index left = at;
  Index right = at;
  for (int64_t k = 0; k < in[0]->shape.back(); ++k) {
    left.back() = right.rbegin()[1] = k;
    sum += in[0]->At(left) * in[1]->At(right);
  }
  return sum;
}

double Element(const Normalize& op, const Inputs& in, const Index& at) {
  double sum = 0;
  double squares = 0;
  Index from = at;
  for (from.back() = 0; from.back() < in[0]->shape.back(); ++from.back()) {
    sum += in[0]->At(from);
    squares += std::pow(in[0]->At(from), 2);
  }
  const auto count = static_cast<double>(from.back());
  const double mean = op.centers ? sum / count : 0;
  return (in[0]->At(at) - mean) / std::sqrt((squares / count) - (mean * mean) + op.epsilon);
}

double Element(const Gather& /*op*/, const Inputs& in, const Index& at) {
  const auto rest = at.begin() + std::ssize(in[0]->shape);
  const auto index = static_cast<int64_t>(in[0]->At({at.begin(), rest}));
  Index from(rest, at.end());
  from.insert(from.begin(), index < 0 ? index + in[1]->shape[0] : index);
  return in[1]->At(from);
}

double Element(const Embedding& /*op*/, const Inputs& in, const Index& at) {
  return Element(Gather{}, in, at);
}

double Element(const Positions& /*op*/, const Inputs& /*in*/, const Index& at) {
  return static_cast<double>(at[0]);
}

double Element(const AxisSize& op, const Inputs& in, const Index& /*at*/) {
  return static_cast<double>(in[0]->shape[op.axis]);
}

// The lowest number of an integer type, and how many it has.
std::pair<double, double> RangeOf(ElementType type) {
  const double count = std::exp2(8 * BytesOf(type));
  return {type == ElementType::kUint8 ? 0 : -count / 2, count};
}

double Saturated(double x, ElementType type) {
  if (type == ElementType::kFloat32 || type == ElementType::kBool) return x;
  const auto [lowest, count] = RangeOf(type);
  return std::clamp(std::trunc(x), lowest, lowest + count - 1);
}

// Integers are exact here up to 2^53.
double Wrapped(double x, ElementType type) {
  if (type == ElementType::kFloat32 || type == ElementType::kInt64) return x;
  if (type == ElementType::kBool) return x != 0 ? 1 : 0;
  const auto [lowest, count] = RangeOf(type);
  return x - (count * std::floor((x - lowest) / count));
}

double Element(const Cast& op, const Inputs& in, const Index& at) {
  return in[0]->holds_integers ? in[0]->At(at) : Saturated(in[0]->At(at), op.to);
}

double Element(const IntegerArithmetic& op, const Inputs& in, const Index& at) {
  const double a = in[0]->At(at);
  const double b = in[1]->At(at);
  // In the order of IntegerFunction.
  const std::array results = {a + b,
                              a - b,
                              a * b,
                              b == 0 ? 0 : std::trunc(a / b),
                              b == 0 ? 0 : a - (b * std::floor(a / b)),
                              std::min(a, b),
                              std::max(a, b),
                              a == 0 && b < 0 ? 0 : std::trunc(std::pow(a, b))};
  return results.at(static_cast<size_t>(op.function));
}

double Element(const Compare& op, const Inputs& in, const Index& at) {
  return Compute(op.function, in[0]->At(at), in[1]->At(at));
}

double Element(const Select& /*op*/, const Inputs& in, const Index& at) {
  return in[in[0]->At(at) != 0 ? 1 : 2]->At(at);
}

double Element(const Scan& op, const Inputs& in, const Index& at) {
  double sum = 0;
  Index from = at;
  for (from[op.axis] = 0; from[op.axis] < in[0]->shape[op.axis]; ++from[op.axis]) {
    if (from == at ? !op.exclusive : (from > at) == op.reverse) sum += in[0]->At(from);
  }
  return sum;
}

double Element(const Scatter& op, const Inputs& in, const Index& at) {
  double result = in[1]->At(at);
  Index from = at;
  for (from[0] = 0; from[0] < in[0]->shape[0]; ++from[0]) {
    const auto index = static_cast<int64_t>(in[0]->At({from[0]}));
    if (index != at[0] && index + in[1]->shape[0] != at[0]) continue;
    const double update = in[2]->At(from);
    const double choices[] = {update, result + update, result * update, std::min(result, update),
                              std::max(result, update)};
    result = choices[static_cast<size_t>(op.function)];
  }
  return result;
}

double Element(const TopK& op, const Inputs& in, Index at) {
  at[op.axis] = static_cast<int64_t>(PositionIn(op, *in[0], at));
  return in[0]->At(at);
}

Index Sizes(const Shape& shape, const DimSizes& sizes) {
  const std::optional<Index> actual = Evaluate(shape, sizes);
  if (!actual) throw std::runtime_error("no sizes for " + ToString(shape));
  return *actual;
}

Array Run(Op op, const Inputs& inputs, const DimSizes& sizes, ElementType type, Purpose purpose) {
  if (auto* pad = As<Pad>(op)) pad->value = static_cast<float>(Saturated(pad->value, type));
  for (Dim* dim : StatedDims(op)) *dim = Sizes({*dim}, sizes)[0];
  std::vector<Shape> shapes;
  for (const Array* input : inputs) shapes.push_back(ToShape(input->shape));
  const Bounds bounds = BoundsOf(op) != nullptr ? *BoundsOf(op) : Bounds{};
  const auto run = [&]<typename Held>(const Held& held) {
    const Result<Shape> shape = InferShape(held, shapes);
    if (!shape.ok()) throw std::runtime_error(shape.status().message());
    if constexpr (std::is_same_v<Held, Attention>) {
      return Attend(held, inputs, /*rounds=*/purpose == Purpose::kDevice);
    } else if constexpr (requires { Whole(held, inputs); }) {
      return Whole(held, inputs);
    } else {
      Array output{Sizes(*shape, {})};
      ForEachIndex(output.shape, [&](const Index& at) {
        output.elements.push_back(
            Wrapped(std::clamp<double>(Element(held, inputs, at), bounds.min, bounds.max), type));
      });
      return output;
    }
  };
  return std::visit(run, op);
}

}  // namespace

std::vector<std::vector<double>> RunReference(const Graph& graph,
                                              const std::vector<std::vector<double>>& inputs,
                                              DimSizes sizes) {
  std::vector<Array> arrays(graph.values.size());
  for (size_t id = 0; id < arrays.size(); ++id) {
    const Value& value = graph.values[id];
    if (!value.constant) continue;
    const auto widen = [](const auto& held) {
      return std::vector<double>(held.begin(), held.end());
    };
    arrays[id] = {Sizes(value.shape, {}), std::visit(widen, *value.constant)};
  }
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const ValueId id = graph.inputs[i].value;
    arrays[id] = {Sizes(graph.values[id].shape, sizes), inputs.at(i)};
  }
  for (const Node& node : graph.nodes) {
    Inputs operands;
    for (const ValueId input : node.inputs) {
      arrays[input].holds_integers = graph.values[input].holds_integers();
      operands.push_back(&arrays[input]);
    }
    arrays[node.output] =
        Run(node.op, operands, sizes, graph.values[node.output].type, graph.purpose);
    if (const auto* top = As<TopK>(node.op)) {
      Array& positions = arrays[node.more_outputs[0]] = {arrays[node.output].shape};
      ForEachIndex(positions.shape, [&](const Index& at) {
        positions.elements.push_back(PositionIn(*top, *operands[0], at));
      });
    }
    if (!Bind(graph.values[node.output].shape, arrays[node.output].shape, sizes)) {
      throw std::runtime_error(node.name + " does not have the shape that it declares");
    }
  }
  std::vector<std::vector<double>> outputs;
  outputs.reserve(graph.outputs.size());
  for (const Port& output : graph.outputs) outputs.push_back(arrays[output.value].elements);
  return outputs;
}

std::string ListOps(const Graph& graph) {
  std::string list;
  for (const Node& node : graph.nodes) list.append(list.empty() ? "" : " ").append(NameOf(node.op));
  return list;
}

}  // namespace tare
