#ifndef TARE_SDK_RUNTIME_CACHE_LAYOUT_H_
#define TARE_SDK_RUNTIME_CACHE_LAYOUT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>

#include "sdk/format/reader.h"
#include "sdk/runtime/kernels/simd/attention.h"
#include "sdk/runtime/multiples.h"

namespace tare::runtime {

// What a layer keeps of its tokens, in the same bytes on every CPU. A stream is one sequence of the
// batch, or one head of that. It has some planes, each with room for all its tokens.
struct CacheLayout {
  // Those of attention, as simd::KeysAndValues describes them.
  enum Plane : uint8_t { kKeys, kValues, kKeyScales, kValueScales, kMasks, kPlanes };

  size_t streams = 0;
  // A multiple of simd::kKeyBlock.
  size_t room = 0;
  std::array<size_t, kPlanes> token_bytes{};

  size_t OffsetOf(size_t stream, size_t plane) const {
    return room * (stream * BytesBefore(kPlanes) + BytesBefore(plane));
  }
  size_t BytesBefore(size_t plane) const {
    return std::accumulate(token_bytes.begin(), token_bytes.begin() + plane, size_t{0});
  }
  double bytes() const {
    return static_cast<double>(streams) * static_cast<double>(room * BytesBefore(kPlanes));
  }
};

// `capacity` is the operator's.
inline CacheLayout LayoutOfAttention(const format::Sizes& keys, size_t value_size,
                                     size_t capacity) {
  return {keys[0] * keys[2],
          RoundUp(capacity > 0 ? capacity : keys[1], simd::kKeyBlock),
          {RoundUp(keys[3], 2) * sizeof(int16_t), simd::Padded(value_size), sizeof(float),
           sizeof(float), sizeof(float)}};
}

// One plane, with the position that follows each token.
inline CacheLayout LayoutOfPositions(size_t batch, size_t capacity) {
  return {batch, RoundUp(capacity, simd::kKeyBlock), {sizeof(int32_t)}};
}

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_CACHE_LAYOUT_H_
