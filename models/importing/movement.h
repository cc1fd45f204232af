#ifndef TARE_MODELS_IMPORTING_MOVEMENT_H_
#define TARE_MODELS_IMPORTING_MOVEMENT_H_

#include <cstdint>
#include <vector>

#include "models/importing/source_node.h"
#include "sdk/base/errors.h"

namespace tare::importing {

// Negative axes count from the end. All fold literals.

// Skips empty parts.
Result<Tensor> EmitConcat(const SourceNode& node, std::vector<Tensor> parts, int64_t axis);

// One entry of `stated` may be -1, for whatever fills it.
Result<Tensor> EmitOpenReshape(const SourceNode& node, const Tensor& x, const Shape& stated);

// Without axes, drops all those of size 1.
Result<Tensor> EmitSqueeze(const SourceNode& node, const Tensor& x, const Sizes& stated_axes);
// The axes are the result's.
Result<Tensor> EmitUnsqueeze(const SourceNode& node, const Tensor& x, const Sizes& stated_axes);

Result<Tensor> EmitStatedTranspose(const SourceNode& node, const Tensor& x, const Sizes& axes);

// How the deep tensor's channels are ordered: by [row, column, channel] of a block, or by
// [channel, row, column].
enum class BlockOrder : uint8_t { kChannelLast, kChannelFirst };

// Of an NHWC tensor with a multiple of rows * columns channels.
Result<Tensor> EmitBlocks(const SourceNode& node, const Tensor& x, int64_t rows, int64_t columns,
                          BlockOrder order);

// Of an NHWC tensor, with square blocks.
Result<Tensor> EmitDepthToSpace(const SourceNode& node, const Tensor& x, int64_t block,
                                BlockOrder order);
Result<Tensor> EmitSpaceToDepth(const SourceNode& node, const Tensor& x, int64_t block,
                                BlockOrder order);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_MOVEMENT_H_
