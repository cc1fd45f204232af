// The inner loops of float layers and of those with 16-bit inputs, for which XNNPACK has no exact
// kernels.
#ifndef TARE_SDK_RUNTIME_KERNELS_SIMD_KERNELS_H_
#define TARE_SDK_RUNTIME_KERNELS_SIMD_KERNELS_H_

#include <cstddef>
#include <cstdint>

#include "sdk/arith/affine.h"
#include "sdk/arith/element_type.h"

namespace tare::simd {

// Arrays with an entry for each column are padded to a multiple of this, which no vector exceeds.
inline constexpr size_t kMostLanes = 16;

// A kernel adds up at most this many pairs of products in int32, whatever their values.
inline constexpr size_t kPairsPerCarry = 256;

// From sums to the output: HybridResult for integer sums, or else the sum plus any bias; then Clamp
// or Quantize. The arrays start at the first column.
struct Finish {
  // What to add to an integer sum, so that it is one of centered values. With `high_offsets`, that
  // is 65536 * high + low, and the sums may pass int32.
  const int32_t* offsets = nullptr;
  const int32_t* high_offsets = nullptr;
  float input_scale = 1;
  const float* weight_scales = nullptr;
  // Only sums of floats may lack it, and then they have no bounds either.
  const float* bias = nullptr;
  // kFloat32, kInt16 or kInt8.
  ElementType type = ElementType::kFloat32;
  // Of a quantized output, these are in steps from its zero point, and within its limits.
  Bounds bounds;
  // 1 / scale
  float rate = 1;
  int32_t zero_point = 0;
  void* output = nullptr;
  // Between rows, in elements.
  size_t stride = 0;
};

// `a` is [rows, depth], and `b` is [depth, columns]. Strides are in elements.
//
// Floats are added up from 0, in the order of the depth, with one fused multiply-add each.
// Integers are int16 in `a`, and int8 in `b`, which is then [depth / 2, columns, 2].
struct Product {
  const void* a = nullptr;
  size_t a_stride = 0;
  size_t rows = 0;
  // Its rows must be padded, unless `a` is one row of floats.
  const void* b = nullptr;
  size_t b_stride = 0;
  size_t columns = 0;
  size_t depth = 0;
  Finish finish;
};

// Where one tap of a window reads for the first of some pixels, and how many elements on for each
// next one.
struct Tap {
  const void* first = nullptr;
  size_t step = 0;
};

// Each channel has its own sum over the taps, in their order. Values are floats and so are the
// weights, or they are int16 and the weights int32. The sums must fit int32.
struct Depthwise {
  const Tap* taps = nullptr;
  size_t tap_count = 0;
  size_t pixels = 0;
  size_t channels = 0;
  // [taps, padded channels]
  const void* weights = nullptr;
  Finish finish;
};

struct Rows {
  const float* values = nullptr;
  size_t count = 0;
  size_t length = 0;
  float* results = nullptr;
};

// The same bits come from each instruction set's.
struct Kernels {
  // The columns that a product takes at once, and so the best width for packed weights. It is a
  // multiple of kMostLanes.
  size_t panel_width;
  void (*multiply_floats)(const Product&);
  void (*multiply_integers)(const Product&);
  void (*filter_floats)(const Depthwise&);
  void (*filter_integers)(const Depthwise&);
  // These two may work in place. docs/reference/arithmetic.md has their formulas.
  void (*softmax)(const Rows&);
  void (*normalize)(const Rows&, bool centers, float epsilon);
};

// The fastest for this CPU.
const Kernels& BestKernels();

// Each is kernels.cc, compiled for one instruction set. Only the first exists for every CPU.
extern const Kernels kBaseline;
extern const Kernels kAvx2;
extern const Kernels kAvx512;
extern const Kernels kAvx512Vnni;
extern const Kernels kNeonFma;

constexpr size_t Padded(size_t columns) {
  return (columns + kMostLanes - 1) / kMostLanes * kMostLanes;
}

}  // namespace tare::simd

#endif  // TARE_SDK_RUNTIME_KERNELS_SIMD_KERNELS_H_
