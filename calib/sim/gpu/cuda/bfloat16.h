#ifndef TARE_CALIB_SIM_GPU_CUDA_BFLOAT16_H_
#define TARE_CALIB_SIM_GPU_CUDA_BFLOAT16_H_

#include <bit>
#include <cstdint>

namespace tare::cuda {

// The upper half of a float. CUDA's own type and LibTorch's have these bits too, but the kernels
// must compile without either library.
struct Bfloat16 {
  Bfloat16() = default;
  // Ties round to even.
  constexpr explicit Bfloat16(float x) : bits(kNan) {
    const auto all = std::bit_cast<uint32_t>(x);
    if (x == x) bits = static_cast<uint16_t>((all + 0x7fff + (all >> 16 & 1)) >> 16);
  }
  constexpr explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

  // For a number of at most 8 significant bits, such as a centered code, which needs no rounding.
  static constexpr Bfloat16 OfSmallInteger(int32_t x) {
    return std::bit_cast<Bfloat16>(
        static_cast<uint16_t>(std::bit_cast<uint32_t>(static_cast<float>(x)) >> 16));
  }

  static constexpr uint16_t kNan = 0x7fc0;
  uint16_t bits;
};

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_BFLOAT16_H_
