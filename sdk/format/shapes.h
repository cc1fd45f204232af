#ifndef TARE_SDK_FORMAT_SHAPES_H_
#define TARE_SDK_FORMAT_SHAPES_H_

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "sdk/base/errors.h"
#include "sdk/format/reader.h"

namespace tare::format {

// One size for each of the model's dimensions; 0 for those that are derived.
std::vector<size_t> DefaultDimensionSizes(const schema::Model& model);

// See sdk/ops/operators.h.
std::optional<float> ResultOfNothing(const Layer& layer);

// Works out each node's output from its inputs, in the order of the nodes. That must agree with the
// shape in the file, so no kernel sees tensors that do not fit. The layers must be valid.
class ShapeResolver {
 public:
  ShapeResolver(const schema::Model& model, std::vector<size_t> dimension_sizes);

  // A size that depends on the data is at its bound.
  Result<Sizes> Infer(const Layer& layer) const;
  // Takes what Infer gave, or that with the size that the data gave.
  Status Accept(const Layer& layer, const Sizes& output);
  // Both.
  Status Resolve(const Layer& layer);

  const std::vector<Sizes>& shapes() const& { return shapes_; }
  std::vector<Sizes> shapes() && { return std::move(shapes_); }

 private:
  const schema::Model* model_;
  std::vector<size_t> dimensions_;
  std::vector<Sizes> shapes_;
  // From then on, any node may have nothing to compute.
  bool has_counted_ = false;
};

// The shape of every tensor, with the sizes that depend on the data at their bounds.
Result<std::vector<Sizes>> ResolveShapes(const schema::Model& model,
                                         std::vector<size_t> dimension_sizes);

}  // namespace tare::format

#endif  // TARE_SDK_FORMAT_SHAPES_H_
