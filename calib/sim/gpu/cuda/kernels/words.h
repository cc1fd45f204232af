// Instructions that work on the four bytes, or the two halves, of one register.
#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_WORDS_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_WORDS_H_

#include <algorithm>
#include <cstdint>

#include "calib/sim/gpu/cuda/bfloat16.h"
#include "calib/sim/gpu/cuda/kernels/kernel.h"

namespace tare::cuda {

constexpr uint32_t InEveryByte(int32_t byte) { return static_cast<uint8_t>(byte) * 0x01010101U; }

// Each hexadecimal digit of `choice` picks a byte of the result: 0 to 3 from `a`, 4 to 7 from `b`.
TARE_DEVICE uint32_t PickBytes(uint32_t a, uint32_t b, uint32_t choice) {
#ifdef __CUDACC__
  return __byte_perm(a, b, choice);
#else
  const uint64_t both = uint64_t{b} << 32 | a;
  uint32_t picked = 0;
  for (int i = 0; i < 4; ++i) picked |= (both >> 8 * (choice >> 4 * i & 7) & 0xff) << 8 * i;
  return picked;
#endif
}

// Of signed halves.
TARE_DEVICE uint32_t LargerHalves(uint32_t a, uint32_t b) {
#ifdef __CUDACC__
  return __vmaxs2(a, b);
#else
  const auto larger = [&](int shift) -> uint32_t {
    return static_cast<uint16_t>(
        std::max(static_cast<int16_t>(a >> shift), static_cast<int16_t>(b >> shift)));
  };
  return larger(16) << 16 | larger(0);
#endif
}

// To a Bfloat16 each.
TARE_DEVICE uint32_t RoundHalves(float low, float high) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  uint32_t both;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(high), "f"(low));
  return both;
#else
  return uint32_t{Bfloat16(high).bits} << 16 | Bfloat16(low).bits;
#endif
}

// Adds the four products of signed bytes.
TARE_DEVICE int32_t AddProducts(uint32_t a, uint32_t b, int32_t sum) {
#ifdef __CUDACC__
  return __dp4a(static_cast<int32_t>(a), static_cast<int32_t>(b), sum);
#else
  for (int shift = 0; shift < 32; shift += 8) {
    sum += static_cast<int8_t>(a >> shift) * static_cast<int8_t>(b >> shift);
  }
  return sum;
#endif
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_WORDS_H_
