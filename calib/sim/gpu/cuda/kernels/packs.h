// Neighbouring elements, moved by one wide load or store where their address allows it. A pack
// holds the same elements either way, so no sum depends on where a tensor lies.
#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_PACKS_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_PACKS_H_

#include <cstdint>

#include "calib/sim/gpu/cuda/kernels/kernel.h"

namespace tare::cuda {

// The widest access is of 16 bytes.
template <typename T>
inline constexpr int kLanesOf = 16 / sizeof(T);
inline constexpr int kLanes = kLanesOf<float>;

template <typename T, int lanes = kLanes>
struct alignas(sizeof(T) * lanes) Pack {
  T lane[lanes];
};

template <int lanes, typename T>
TARE_DEVICE bool IsWholePack(const T* data, int64_t at, int64_t count) {
  return at + lanes <= count && reinterpret_cast<uintptr_t>(data) % sizeof(Pack<T, lanes>) == 0;
}

// `at` is a multiple of `lanes`. Lanes from `count` on hold 0.
template <int lanes = kLanes, typename T>
TARE_DEVICE Pack<T, lanes> Load(const T* data, int64_t at, int64_t count) {
  if (IsWholePack<lanes>(data, at, count)) {
    return *reinterpret_cast<const Pack<T, lanes>*>(data + at);
  }
  Pack<T, lanes> pack;
  TARE_UNROLL
  for (int i = 0; i < lanes; ++i) pack.lane[i] = at + i < count ? data[at + i] : T{};
  return pack;
}

template <int lanes, typename T>
TARE_DEVICE Pack<T, lanes> Filled(T value) {
  Pack<T, lanes> pack;
  TARE_UNROLL
  for (int i = 0; i < lanes; ++i) pack.lane[i] = value;
  return pack;
}

template <typename T, int lanes>
TARE_DEVICE void Store(const Pack<T, lanes>& pack, T* data, int64_t at, int64_t count) {
  if (IsWholePack<lanes>(data, at, count)) {
    *reinterpret_cast<Pack<T, lanes>*>(data + at) = pack;
    return;
  }
  TARE_UNROLL
  for (int i = 0; i < lanes; ++i) {
    if (at + i < count) data[at + i] = pack.lane[i];
  }
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_PACKS_H_
