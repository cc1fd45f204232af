#include "models/importing/sizes.h"

#include <numeric>
#include <string>
#include <vector>

#include "models/importing/constant.h"
#include "models/importing/elementwise.h"
#include "models/importing/indexing.h"
#include "models/importing/movement.h"
#include "models/importing/symbol.h"

namespace tare::importing {
namespace {

template <typename CountingOp>
Result<Tensor> CountAlong(const SourceNode& node, const std::string& name) {
  const auto found = node.target->learned_dims.find(name);
  if (found == node.target->learned_dims.end()) return node.NeedsSizes("it", {Dim::Named(name)});
  const auto [value, axis] = found->second;
  return node.Emit(CountingOp{{axis}}, {{.name = name,
                                         .shape = node.target->graph.values[value].shape,
                                         .value = value,
                                         .from_sizes = {Dim::Named(name)}}});
}

bool IsLearned(const SourceNode& node, const Dim& size) {
  return size.is_name() && node.target->learned_dims.contains(size.ToString());
}

Result<Tensor> EmitSize(const SourceNode& node, const Dim& size);

Result<Tensor> EmitTerm(const SourceNode& node, const Dim& term) {
  if (const auto* quotient = term.quotient(); quotient != nullptr && !IsLearned(node, term)) {
    return (Symbol(node, EmitSize(node, quotient->first)) / quotient->second).result();
  }
  std::vector<Tensor> factors;
  for (const std::string& name : term.names()) {
    const Dim formula = node.target->FormulaOf(Dim::Named(name));
    const bool is_spelled = formula.Terms().size() > 1 || formula.quotient() != nullptr;
    TARE_ASSIGN_OR_RETURN(factors.emplace_back(), is_spelled && !IsLearned(node, Dim::Named(name))
                                                      ? EmitSize(node, formula)
                                                      : CountAlong<AxisSize>(node, name));
  }
  if (term.factor() != 1 || factors.empty()) factors.push_back(ScalarOf(term.factor()));
  return EmitChain(node, Function::kMultiply, factors);
}

Result<Tensor> EmitSize(const SourceNode& node, const Dim& size) {
  std::vector<Tensor> terms;
  for (const Dim& term : size.Terms()) {
    TARE_ASSIGN_OR_RETURN(terms.emplace_back(), EmitTerm(node, term));
  }
  return EmitChain(node, Function::kAdd, terms);
}

// The positions along `made`, which was cut to have the size `formula`.
Result<Tensor> CountAs(const SourceNode& node, const Result<Tensor>& made, const Dim& formula) {
  TARE_RETURN_IF_ERROR(made.status());
  node.target->formulas.emplace(made->shape[0].ToString(), formula);
  return node.Emit(Positions{}, {*made});
}

// No tensor need have an axis of that size, so this makes one.
Result<Tensor> CountSum(const SourceNode& node, const Dim& sum) {
  std::vector<Tensor> parts;
  int64_t end = INT32_MAX;
  for (const Dim& term : sum.Terms()) {
    if (term.factor() > 0) {
      TARE_ASSIGN_OR_RETURN(parts.emplace_back(), EmitCount(node, term));
    } else if (term.is_static()) {
      end = term.factor();
    } else {
      return node.NeedsSizes("counting up to a difference", {sum});
    }
  }
  if (parts.empty()) return node.NeedsSizes("counting up to a negative number", {sum});
  return CountAs(node, Symbol(node, EmitConcat(node, parts, 0)).Sliced(0, 0, end).result(), sum);
}

Result<Tensor> CountProduct(const SourceNode& node, const Dim& product) {
  const Dim rows = Dim::Named(product.names().front());
  TARE_ASSIGN_OR_RETURN(const Tensor column, EmitCount(node, rows, /*trailing_axes=*/1));
  TARE_ASSIGN_OR_RETURN(Tensor grid,
                        EmitExpand(node, column, {1, DivideExactly(product, rows).value()}));
  TARE_ASSIGN_OR_RETURN(grid, node.EmitReshape(grid, {ElementCount(grid.shape)}));
  return node.Emit(Positions{}, {grid});
}

Result<Tensor> CountVector(const SourceNode& node, const Dim& count) {
  if (count.is_static()) {
    TARE_ASSIGN_OR_RETURN(const int64_t length, CheckedCount(Sizes{count.factor()}, false));
    Sizes positions(length);
    std::iota(positions.begin(), positions.end(), 0);
    return ListOf(ToShape(positions));
  }
  if (count.factor() < 0) return node.NeedsSizes("its count", {count});
  if (!count.is_name()) return CountProduct(node, count);
  if (!IsLearned(node, count)) {
    const Dim formula = node.target->FormulaOf(count);
    if (formula.Terms().size() > 1) return CountSum(node, formula);
    if (const auto* quotient = formula.quotient()) {
      const auto& [dividend, divisor] = *quotient;
      return CountAs(
          node, Symbol::Count(node, dividend).Sliced(0, divisor - 1, INT32_MAX, divisor).result(),
          formula);
    }
  }
  return CountAlong<Positions>(node, count.ToString());
}

}  // namespace

Result<Tensor> EmitNamedSizes(const SourceNode& node, const Tensor& x) {
  if (!x.literal || x.is_fixed()) return x;
  std::vector<Tensor> entries;
  for (const Dim& dim : *x.literal->dims()) {
    TARE_ASSIGN_OR_RETURN(const Tensor size, EmitSize(node, dim));
    TARE_ASSIGN_OR_RETURN(entries.emplace_back(), node.EmitReshape(size, {1}));
  }
  TARE_ASSIGN_OR_RETURN(const Tensor joined, EmitConcat(node, entries, 0));
  TARE_ASSIGN_OR_RETURN(const Tensor sizes, node.EmitReshape(joined, x.shape));
  return EmitCast(node, sizes, x.type);
}

Result<Tensor> EmitCount(const SourceNode& node, const Dim& count, int32_t trailing_axes) {
  TARE_ASSIGN_OR_RETURN(const Tensor positions, CountVector(node, count));
  Shape shape = positions.shape;
  shape.resize(1 + trailing_axes, 1);
  return node.EmitReshape(positions, shape);
}

Result<Tensor> EmitRegathered(const SourceNode& node, const Tensor& x, const Shape& shape) {
  const Dim count = ElementCount(x.shape);
  if (!node.target->Knows(count)) return node.NeedsSizes("its new shape", shape);
  Symbol positions(node, ScalarOf(0));
  for (const Dim& size : shape)
    positions = (positions.Unsqueezed({-1}) * size) + Symbol::Count(node, size);
  return Layer(Gather{}, {positions, Symbol(node, x).Reshaped({count})}).result();
}

Result<Tensor> EmitBounded(const SourceNode& node, const Tensor& count, int64_t bound) {
  return Layer(Gather{}, {Max(Symbol(node, count), 0), Symbol::Count(node, bound + 1)}).result();
}

Result<Tensor> EmitAsValue(const SourceNode& node, const Tensor& x) {
  if (!x.is_fixed()) return EmitNamedSizes(node, x);
  if (x.literal->size() == 0) return Unsupported("it is empty; name the others with --outputs");
  // A layer must read something, so this one chooses by the size of an input.
  const Value input = node.target->graph.values[node.target->graph.inputs.front().value];
  const Symbol any(node, Tensor{.shape = input.shape,
                                .value = node.target->graph.inputs.front().value,
                                .type = input.type});
  const Symbol size = Layer(AxisSize{}, {input.shape.empty() ? any.Unsqueezed({0}) : any});
  return Where(size, Symbol(node, x), Symbol(node, x)).result();
}

}  // namespace tare::importing
