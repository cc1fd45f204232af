#ifndef TARE_CALIB_QUANTIZERS_WIDE_VECTORS_H_
#define TARE_CALIB_QUANTIZERS_WIDE_VECTORS_H_

// Compiles a function for AVX2 too, and lets the loader choose. Its result must not depend on
// the width of the vectors.
#ifdef __x86_64__
#define TARE_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define TARE_WIDE_VECTORS
#endif

#endif  // TARE_CALIB_QUANTIZERS_WIDE_VECTORS_H_
