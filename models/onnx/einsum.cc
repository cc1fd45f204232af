#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <string>
#include <vector>

#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

// A tensor, with a letter for each axis. Digits stand for the axes of an ellipsis.
struct Labelled {
  Symbol x;
  std::string labels;

  Dim size(char label) const { return x.size(static_cast<int32_t>(labels.find(label))); }
  Shape sizes(const std::string& some) const {
    Shape shape;
    for (const char label : some) shape.push_back(size(label));
    return shape;
  }
  // `order` has all its labels.
  Symbol InOrder(const std::string& order) const {
    Sizes axes;
    for (const char label : order) axes.push_back(static_cast<int64_t>(labels.find(label)));
    return x.Transposed(axes);
  }
};

bool Has(const std::string& labels, char label) { return labels.find(label) != std::string::npos; }

std::string Filter(std::string labels, const auto& keeps) {
  std::erase_if(labels, [&](char label) { return !keeps(label); });
  return labels;
}

// An ellipsis is aligned at its end, as broadcasting is.
std::string SpellOut(std::string term, int64_t ellipsis_axes) {
  const std::string digits = "543210";
  const size_t dots = term.find("...");
  return dots == std::string::npos
             ? term
             : term.replace(dots, 3, digits.substr(6 - std::clamp<int64_t>(ellipsis_axes, 0, 6)));
}

// Takes the diagonal of repeated labels, and sums over those that are not `needed`.
Labelled Simplify(Labelled operand, const std::string& needed) {
  auto& [x, labels] = operand;
  for (auto axis = static_cast<int32_t>(labels.size()) - 1; axis >= 0; --axis) {
    const auto first = static_cast<int32_t>(labels.find(labels[axis]));
    const auto places = [&](int32_t along) {
      return Symbol::Count(x.node(), x.size(along), x.rank() - 1 - along);
    };
    if (first == axis && Has(needed, labels[axis])) continue;
    if (first < axis && x.result().ok()) x = Where(Equal(places(first), places(axis)), x, 0);
    x = x.Reduced(Statistic::kSum, {axis}, /*keep_dims=*/false);
    labels.erase(axis, 1);
  }
  return operand;
}

// One matrix product, over the labels that both have and that are not `needed`.
Labelled Contract(const Labelled& a, const Labelled& b, const std::string& needed) {
  const std::string shared =
      Filter(a.labels, [&](char label) { return Has(b.labels, label) && Has(needed, label); });
  const std::string summed =
      Filter(a.labels, [&](char label) { return Has(b.labels, label) && !Has(needed, label); });
  const std::string rows = Filter(a.labels, [&](char label) { return !Has(b.labels, label); });
  const std::string columns = Filter(b.labels, [&](char label) { return !Has(a.labels, label); });
  const auto as_matrices = [&](const Labelled& side, const std::string& first,
                               const std::string& second) {
    Shape shape = side.sizes(shared);
    shape.insert(shape.end(), {ElementCount(side.sizes(first)), ElementCount(side.sizes(second))});
    return side.InOrder(shared + first + second).Reshaped(shape);
  };
  const Symbol left = as_matrices(a, rows, summed);
  const Symbol right = as_matrices(b, summed, columns);
  const Symbol product = summed.empty() ? left * right : Product(left, right);
  Shape shape = product.shape();
  shape.resize(shared.size());
  for (const Shape& sizes : {a.sizes(rows), b.sizes(columns)})
    shape.insert(shape.end(), sizes.begin(), sizes.end());
  return {product.Reshaped(shape), shared + rows + columns};
}

// The ellipsis, and then the letters that appear once, in alphabetical order.
std::string ImplicitOutput(const std::string& inputs) {
  std::string letters = Filter(
      inputs, [&](char label) { return label > '9' && std::ranges::count(inputs, label) == 1; });
  std::ranges::sort(letters);
  return "..." + letters;
}

Result<Tensor> ImportEinsum(OnnxNode& node) {
  const std::string equation =
      Filter(node.attributes.Text("equation", ""), [](char letter) { return letter != ' '; });
  const Status misfit =
      InvalidModel(fmt::format("its equation '{}' is not for its inputs", equation));
  const size_t arrow = equation.find("->");
  const std::string left = equation.substr(0, arrow) + ",";
  std::vector<Labelled> operands;
  int64_t ellipsis_axes = 0;
  for (size_t start = 0; start < left.size(); start = left.find(',', start) + 1) {
    if (!node.Has(operands.size())) return misfit;
    const std::string term = left.substr(start, left.find(',', start) - start);
    const Symbol x = node.In(operands.size());
    const int64_t dotted = Has(term, '.') ? x.rank() + 3 - std::ssize(term) : 0;
    ellipsis_axes = std::max(ellipsis_axes, dotted);
    operands.push_back({x, SpellOut(term, dotted)});
    if (std::ssize(operands.back().labels) != x.rank()) return misfit;
  }
  if (operands.size() != node.inputs.size()) return misfit;
  const std::string output =
      SpellOut(arrow == std::string::npos ? ImplicitOutput(left) : equation.substr(arrow + 2),
               ellipsis_axes);
  const auto needed_from = [&](size_t first) {
    std::string labels = output;
    for (const Labelled& later : operands | std::views::drop(first)) labels += later.labels;
    return labels;
  };
  Labelled result = Simplify(operands[0], needed_from(1));
  for (size_t i = 1; i < operands.size(); ++i) {
    result = Contract(result, Simplify(operands[i], result.labels + needed_from(i + 1)),
                      needed_from(i + 1));
  }
  if (!std::ranges::is_permutation(result.labels, output)) return misfit;
  return result.InOrder(output).result();
}

constexpr auto kEinsumOperators = std::to_array<Operator>({
    {"Einsum", ImportEinsum, Variable::kAll},
});

}  // namespace

std::span<const Operator> EinsumOperators() { return kEinsumOperators; }

}  // namespace tare::importing::from_onnx
