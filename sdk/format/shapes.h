#ifndef TARE_SDK_FORMAT_SHAPES_H_
#define TARE_SDK_FORMAT_SHAPES_H_

#include <cstddef>
#include <vector>

#include "sdk/base/errors.h"
#include "sdk/format/reader.h"

namespace tare::format {

// One size for each of the model's dimensions; 0 for those that are derived.
std::vector<size_t> DefaultDimensionSizes(const schema::Model& model);

// The shape of every tensor. Each node's output is worked out from its inputs,
// and must agree with the shape in the file, so no kernel sees tensors that do
// not fit. The layers must be valid.
Result<std::vector<Sizes>> ResolveShapes(const schema::Model& model,
                                         std::vector<size_t> dimension_sizes);

}  // namespace tare::format

#endif  // TARE_SDK_FORMAT_SHAPES_H_
