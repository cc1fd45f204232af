#ifndef TARE_SDK_RUNTIME_KERNELS_SIMD_ATTENTION_H_
#define TARE_SDK_RUNTIME_KERNELS_SIMD_ATTENTION_H_

#include <cstddef>
#include <cstdint>

#include "sdk/runtime/kernels/simd/kernels.h"

// The inner loops of attention.
namespace tare::simd {

// Keys are stored in blocks of this many, and no tile is wider.
inline constexpr size_t kKeyBlock = 64;
inline constexpr size_t kMostQueries = 6;

// Those of one head, with an entry for each key. A block that has any key is initialized.
struct KeysAndValues {
  // [blocks, key_size / 2, kKeyBlock, 2]
  int16_t* keys = nullptr;
  // [keys / 2, Padded(value_size), 2]
  int8_t* values = nullptr;
  float* key_scales = nullptr;
  float* value_scales = nullptr;
  // 0 or kMaskedScore.
  float* masks = nullptr;
  size_t key_size = 0;
  size_t value_size = 0;
};

struct Query {
  const float* values = nullptr;
  // It sees the first so many.
  size_t keys = 0;
  // For each distance from the last of those. Null if it is 0.
  const float* bias = nullptr;
  float* result = nullptr;
};

// Some queries that share their keys. None sees more of them than the next.
struct QueryTile {
  KeysAndValues head;
  Query queries[kMostQueries];
  size_t count = 0;
  float scale = 1;
  // The last entry of a bias serves all greater distances.
  size_t distances = 0;
  // Scratch memory, with a row for each query. The stride is in elements, and covers whole blocks.
  float* scores = nullptr;
  int16_t* weights = nullptr;
  size_t stride = 0;
};

struct AttentionKernel {
  // Quantizes a key and its value into that place.
  void (*append)(const KeysAndValues& head, size_t position, const float* key, const float* value);
  void (*attend)(const QueryTile&);
};

// The fastest for this CPU.
const AttentionKernel& BestAttentionKernel();

// Each is attention.cc, compiled for one instruction set. Only the first exists for every CPU.
extern const AttentionKernel kBaselineAttention;
extern const AttentionKernel kAvx2Attention;
extern const AttentionKernel kAvx512Attention;
extern const AttentionKernel kAvx512VnniAttention;
extern const AttentionKernel kNeonFmaAttention;

}  // namespace tare::simd

#endif  // TARE_SDK_RUNTIME_KERNELS_SIMD_ATTENTION_H_
