// Neighbouring elements, moved by one wide load or store where their address allows it. A pack
// holds the same elements either way, so no sum depends on where a tensor lies.
#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_PACKS_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_PACKS_H_

#include <bit>
#include <cstdint>
#include <type_traits>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/words.h"

namespace tare::cuda {

// The widest access is of 16 bytes.
template <typename T>
inline constexpr int kLanesOf = 16 / sizeof(T);
inline constexpr int kLanes = kLanesOf<float>;

template <typename T, int lanes = kLanes>
struct alignas(sizeof(T) * lanes) Pack {
  T lane[lanes];
};

// A pack as a load leaves it in registers. A thread stalls when it first takes one apart, so it
// issues all of its loads before that.
template <typename T, int lanes>
struct Words {
  static constexpr int kBytes = sizeof(T) * lanes;
  static constexpr int kCount = (kBytes + 3) / 4;
  using Word =
      std::conditional_t<kBytes == 1, uint8_t, std::conditional_t<kBytes == 2, uint16_t, uint32_t>>;

  Word word[kCount];

  static TARE_DEVICE Words Of(const Pack<T, lanes>& pack) { return std::bit_cast<Words>(pack); }
  static TARE_DEVICE Words Filled(uint32_t value) {
    Words words;
    TARE_UNROLL
    for (Word& each : words.word) each = static_cast<Word>(value);
    return words;
  }
  TARE_DEVICE Pack<T, lanes> Lanes() const { return std::bit_cast<Pack<T, lanes>>(*this); }
  // Of a gradient. It takes one instruction less than a lane of Lanes does.
  TARE_DEVICE float FloatAt(int i) const {
    if constexpr (sizeof(T) == sizeof(float)) {
      return std::bit_cast<float>(word[i]);
    } else {
      const uint32_t both = word[i / 2];
      return std::bit_cast<float>(i % 2 == 0 ? both << 16 : both & 0xffff0000);
    }
  }
};

#ifdef __CUDACC__
// nvcc may split the access of any other type into its elements.
template <typename W>
using Native = std::conditional_t<W::kCount == 4, uint4,
                                  std::conditional_t<W::kCount == 2, uint2, typename W::Word>>;
#endif

template <int lanes, typename T>
TARE_ANYWHERE bool IsAligned(const T* data) {
  return reinterpret_cast<uintptr_t>(data) % sizeof(Pack<T, lanes>) == 0;
}

// From an aligned address, of a tensor that the kernel does not write.
template <int lanes, typename T>
TARE_DEVICE Words<T, lanes> LoadWords(const T* data) {
#ifdef __CUDACC__
  return std::bit_cast<Words<T, lanes>>(
      __ldg(reinterpret_cast<const Native<Words<T, lanes>>*>(data)));
#else
  return Words<T, lanes>::Of(*reinterpret_cast<const Pack<T, lanes>*>(data));
#endif
}

// The same at an offset, if that `exists`, and otherwise `filling` in every word. It loads in any
// case, since a branch would cost more, so the tensor must not be empty.
template <int lanes, typename T>
TARE_DEVICE Words<T, lanes> LoadOr(const T* tensor, uint32_t offset, bool exists,
                                   uint32_t filling) {
  Words<T, lanes> words = LoadWords<lanes>(tensor + (exists ? offset : 0));
  TARE_UNROLL
  for (auto& word : words.word) word = exists ? word : filling;
  return words;
}

// To an aligned address.
template <typename T, int lanes>
TARE_DEVICE void StoreWhole(const Words<T, lanes>& words, T* data) {
#ifdef __CUDACC__
  __stwb(reinterpret_cast<Native<Words<T, lanes>>*>(data),
         std::bit_cast<Native<Words<T, lanes>>>(words));
#else
  *reinterpret_cast<Pack<T, lanes>*>(data) = words.Lanes();
#endif
}

template <typename T, int lanes>
TARE_DEVICE void StoreWhole(const Pack<T, lanes>& pack, T* data) {
  StoreWhole(Words<T, lanes>::Of(pack), data);
}

// The next three take any address. `at` is a multiple of `lanes`. Lanes from `count` on hold 0.
template <int lanes = kLanes, typename T>
TARE_DEVICE Pack<T, lanes> Load(const T* data, int64_t at, int64_t count) {
  if (at + lanes <= count && IsAligned<lanes>(data)) {
    return *reinterpret_cast<const Pack<T, lanes>*>(data + at);
  }
  Pack<T, lanes> pack;
  TARE_UNROLL
  for (int i = 0; i < lanes; ++i) pack.lane[i] = at + i < count ? data[at + i] : T{};
  return pack;
}

// Of a tensor that the kernel does not write.
template <int lanes, typename T>
TARE_DEVICE Words<T, lanes> Fetch(const T* data, int64_t at, int64_t count) {
  if (at + lanes <= count && IsAligned<lanes>(data)) return LoadWords<lanes>(data + at);
  if (at >= count) return {};
  return Words<T, lanes>::Of(Load<lanes>(data, at, count));
}

template <typename T, int lanes>
TARE_DEVICE void Store(const Pack<T, lanes>& pack, T* data, int64_t at, int64_t count) {
  if (at + lanes <= count && IsAligned<lanes>(data)) return StoreWhole(pack, data + at);
  TARE_UNROLL
  for (int i = 0; i < lanes; ++i) {
    if (at + i < count) data[at + i] = pack.lane[i];
  }
}

// Floats in the type of a gradient.
template <typename Gradient, int lanes>
TARE_DEVICE Pack<Gradient, lanes> Rounded(const float (&values)[lanes]) {
  if constexpr (sizeof(Gradient) == 2 && lanes % 2 == 0) {
    Words<Gradient, lanes> pairs;
    TARE_UNROLL
    for (int i = 0; i < lanes / 2; ++i)
      pairs.word[i] = RoundHalves(values[2 * i], values[2 * i + 1]);
    return pairs.Lanes();
  } else {
    Pack<Gradient, lanes> pack;
    TARE_UNROLL
    for (int i = 0; i < lanes; ++i) pack.lane[i] = static_cast<Gradient>(values[i]);
    return pack;
  }
}

// Whether every pixel of these tensors is made of whole, aligned packs.
template <int lanes, typename... T>
bool HasWholePacks(int32_t channels, const T*... tensors) {
  return channels % lanes == 0 && (IsAligned<lanes>(tensors) && ...);
}

// Calls visit.template operator()<lanes>() with the first of these widths that has whole packs, or
// else with 1.
template <int lanes, int... narrower, typename Visit, typename... T>
void WithWidestPacks(int32_t channels, const Visit& visit, const T*... tensors) {
  if (HasWholePacks<lanes>(channels, tensors...)) {
    visit.template operator()<lanes>();
  } else if constexpr (sizeof...(narrower) > 0) {
    WithWidestPacks<narrower...>(channels, visit, tensors...);
  } else {
    visit.template operator()<1>();
  }
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_PACKS_H_
