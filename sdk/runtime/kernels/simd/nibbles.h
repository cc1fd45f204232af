#ifndef TARE_SDK_RUNTIME_KERNELS_SIMD_NIBBLES_H_
#define TARE_SDK_RUNTIME_KERNELS_SIMD_NIBBLES_H_

#include <cstddef>
#include <cstdint>

// The inner loop of a linear layer whose weights have at most 4 bits, and are in blocks.
namespace tare::simd {

// The sums of a longer block would not fit int16, in which some instruction sets add.
inline constexpr size_t kLongestBlock = 32;
// A column takes this many weights from each vector: four in the low nibbles of its four bytes, and
// the next four in the high ones.
inline constexpr size_t kNibbleRun = 8;

// Some rows of int8 values, times a panel that has a column for each lane of a vector.
struct NibbleProduct {
  // [rows, blocks, block_size]
  const int8_t* values = nullptr;
  // [rows, blocks]
  const int32_t* value_sums = nullptr;
  size_t rows = 0;
  size_t blocks = 0;
  // A multiple of kNibbleRun.
  size_t block_size = 0;
  // [blocks, block_size / kNibbleRun, lanes, 4], counted from the lowest quantized value.
  const uint8_t* nibbles = nullptr;
  // [blocks, lanes], as WeightBlock packs them for that many bits.
  const uint8_t* block_bytes = nullptr;
  int32_t bits = 0;
  // [rows, lanes]: the sums of the values times the centered weights.
  int32_t* sums = nullptr;
};

struct NibbleKernel {
  size_t lanes;
  void (*multiply)(const NibbleProduct&);
};

// The fastest for this CPU.
const NibbleKernel& BestNibbleKernel();

// Each is nibbles.cc, compiled for one instruction set. Only the first exists for every CPU.
extern const NibbleKernel kBaselineNibbles;
extern const NibbleKernel kAvx2Nibbles;
extern const NibbleKernel kAvx512Nibbles;
extern const NibbleKernel kAvx512VnniNibbles;
extern const NibbleKernel kNeonFmaNibbles;
extern const NibbleKernel kNeonDotNibbles;

}  // namespace tare::simd

#endif  // TARE_SDK_RUNTIME_KERNELS_SIMD_NIBBLES_H_
