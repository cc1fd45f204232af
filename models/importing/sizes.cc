#include "models/importing/sizes.h"

#include <numeric>
#include <string>
#include <vector>

#include "models/importing/constant.h"
#include "models/importing/elementwise.h"
#include "models/importing/indexing.h"
#include "models/importing/movement.h"

namespace tare::importing {
namespace {

template <typename CountingOp>
Result<Tensor> CountAlong(const SourceNode& node, const std::string& name) {
  const auto found = node.target->learned_dims.find(name);
  if (found == node.target->learned_dims.end()) return node.NeedsSizes("it", {Dim::Named(name)});
  const auto [value, axis] = found->second;
  return node.Emit(CountingOp{{axis}},
                   {{name, node.target->graph.values[value].shape, nullptr, value}});
}

Result<Tensor> EmitSize(const SourceNode& node, const Dim& size) {
  std::vector<Tensor> terms;
  for (const Dim& term : size.Terms()) {
    std::vector<Tensor> factors;
    for (const std::string& name : term.names()) {
      TARE_ASSIGN_OR_RETURN(factors.emplace_back(), CountAlong<AxisSize>(node, name));
    }
    if (term.factor() != 1 || factors.empty()) factors.push_back(ScalarOf(term.factor()));
    TARE_ASSIGN_OR_RETURN(terms.emplace_back(), EmitChain(node, Function::kMultiply, factors));
  }
  return EmitChain(node, Function::kAdd, terms);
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
  TARE_ASSIGN_OR_RETURN(Tensor joined, EmitConcat(node, parts, 0));
  TARE_ASSIGN_OR_RETURN(joined, EmitSlice(node, joined, {MakeSliceAxis(0, end)}));
  return node.Emit(Positions{}, {joined});
}

Result<Tensor> CountProduct(const SourceNode& node, const Dim& product) {
  const Dim rows = Dim::Named(product.names().front());
  TARE_ASSIGN_OR_RETURN(const Tensor column, EmitCount(node, rows, /*trailing_axes=*/1));
  TARE_ASSIGN_OR_RETURN(Tensor grid,
                        EmitExpand(node, column, {rows, DivideExactly(product, rows).value()}));
  TARE_ASSIGN_OR_RETURN(grid, node.EmitReshape(grid, {product}));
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
  if (count.Terms().size() > 1 && !node.target->learned_dims.contains(count.ToString())) {
    return CountSum(node, count);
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

}  // namespace tare::importing
