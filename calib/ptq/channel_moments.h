#ifndef TARE_CALIB_PTQ_CHANNEL_MOMENTS_H_
#define TARE_CALIB_PTQ_CHANNEL_MOMENTS_H_

#include <ATen/core/Tensor.h>

// Statistics of each channel of a batch, [calls, ..., channels], in one pass. They are float64, and
// on the CPU those of a call depend neither on the batch nor on the threads.
namespace tare {

// [calls, channels]
at::Tensor ChannelSums(const at::Tensor& batch);

// [calls, 4, channels]: the minimum, the maximum, the sum, and the sum of squares.
at::Tensor ChannelMoments(const at::Tensor& batch);

}  // namespace tare

#endif  // TARE_CALIB_PTQ_CHANNEL_MOMENTS_H_
