// The operators that make tensors from sizes and numbers, or change their type.
#include "models/importing/constant.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "models/importing/indexing.h"
#include "models/importing/random.h"
#include "models/importing/range.h"
#include "models/onnx/element_types.h"
#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

Result<Tensor> ImportConstant(OnnxNode& node) {
  Attributes& attributes = node.attributes;
  for (const char* name : {"value", "sparse_value", "value_floats"}) {
    if (auto literal = attributes.Find<Literal>(name)) return Tensor::Of(*std::move(literal));
  }
  if (const auto ints = attributes.Find<Sizes>("value_ints")) return ListOf(ToShape(*ints));
  if (const auto number = attributes.Find<int64_t>("value_int")) return ScalarOf(*number);
  if (const auto number = attributes.Find<float>("value_float")) {
    return Tensor::Of({{}, std::vector<float>{*number}});
  }
  return Unsupported("it holds no numbers");
}

Result<Tensor> ImportConstantOfShape(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const Shape shape, node.Dims(0));
  Literal value =
      node.attributes.Find<Literal>("value").value_or(Literal{{}, std::vector<float>{0}});
  if (value.size() != 1) return InvalidModel("its value must be one number");
  value.shape.clear();
  return EmitExpand(node, Tensor::Of(std::move(value)), shape);
}

Result<Tensor> ImportShape(OnnxNode& node) {
  const Tensor& x = node.input(0);
  const auto position = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + x.rank() : axis, 0, x.rank());
  };
  const int64_t start = position(node.attributes.Int("start", 0));
  const int64_t end = std::max(start, position(node.attributes.Int("end", x.rank())));
  return ListOf({x.shape.begin() + start, x.shape.begin() + end});
}

Result<Tensor> ImportSize(OnnxNode& node) { return ScalarOf(ElementCount(node.input(0).shape)); }

Result<Tensor> ImportRange(OnnxNode& node) {
  node.attributes.Ignore("stash_type");
  return EmitRange(node);
}

// These concern only 8-bit floats.
void IgnoreRounding(OnnxNode& node) {
  node.attributes.Ignore("saturate");
  node.attributes.Ignore("round_mode");
}

Result<Tensor> CastAsStated(const Symbol& x, int64_t type) {
  const std::optional<ElementType> to = ToElementType(type);
  return to ? x.To(*to).result() : x.Then(UnsupportedCast).result();
}

Result<Tensor> ImportCast(OnnxNode& node) {
  IgnoreRounding(node);
  return CastAsStated(node.In(0), node.attributes.Int("to", 0));
}

Result<Tensor> ImportCastLike(OnnxNode& node) {
  IgnoreRounding(node);
  return EmitCast(node, node.input(0), node.input(1).type);
}

Result<Tensor> ImportEyeLike(OnnxNode& node) {
  const Symbol x = node.In(0);
  if (x.rank() != 2) return InvalidModel("its input must have 2 axes");
  const Symbol diagonal = Symbol::Count(node, x.size(0), 1) + Dim(node.attributes.Int("k", 0));
  return CastAsStated(Equal(diagonal, Symbol::Count(node, x.size(1))),
                      node.attributes.Int("dtype", ToDataType(x.type())));
}

template <bool kIsNormal>
Result<Tensor> ImportRandom(OnnxNode& node) {
  Attributes& attributes = node.attributes;
  attributes.Ignore("dtype");
  const Shape shape = node.Has(0) ? node.input(0).shape
                                  : ToShape(attributes.Find<Sizes>("shape").value_or(Sizes()));
  const float seed = attributes.Float("seed", 0);
  if (kIsNormal)
    return ((NormalNoise(node, shape, seed) * attributes.Float("scale", 1)) +
            attributes.Float("mean", 0))
        .result();
  const float low = attributes.Float("low", 0);
  return ((UniformNoise(node, shape, seed) * (attributes.Float("high", 1) - low)) + low).result();
}

constexpr auto kConstantOperators = std::to_array<Operator>({
    {"Cast", ImportCast},
    {"CastLike", ImportCastLike, Variable::kAll},
    {"Constant", ImportConstant, Variable::kNone},
    {"ConstantOfShape", ImportConstantOfShape, Variable::kNone},
    {"EyeLike", ImportEyeLike},
    {"RandomNormal", ImportRandom<true>},
    {"RandomNormalLike", ImportRandom<true>},
    {"RandomUniform", ImportRandom<false>},
    {"RandomUniformLike", ImportRandom<false>},
    {"Range", ImportRange, Variable::kAll},
    {"Shape", ImportShape},
    {"Size", ImportSize},
});

}  // namespace

std::span<const Operator> ConstantOperators() { return kConstantOperators; }

}  // namespace tare::importing::from_onnx
