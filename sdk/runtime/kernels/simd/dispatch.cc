#include "sdk/runtime/kernels/simd/attention.h"
#include "sdk/runtime/kernels/simd/kernels.h"
#include "sdk/runtime/kernels/simd/nibbles.h"

#if defined(__arm__) || defined(__aarch64__)
#include <cpuinfo.h>
#endif

namespace tare::simd {

#if defined(__x86_64__)

namespace {

// As BUILD compiles them.
template <typename Table>
const Table* BestOf(const Table* baseline, const Table* avx2, const Table* avx512,
                    const Table* avx512_vnni) {
  // A global constructor may load a model.
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2"))
    return baseline;
  // Every CPU that has this part of AVX-512 has DQ and VL too.
  if (!__builtin_cpu_supports("avx512bw")) return avx2;
  // And this one came with VNNI, or after it.
  return __builtin_cpu_supports("avx512vbmi2") ? avx512_vnni : avx512;
}

}  // namespace

const Kernels& BestKernels() { return *BestOf(&kBaseline, &kAvx2, &kAvx512, &kAvx512Vnni); }

const NibbleKernel& BestNibbleKernel() {
  return *BestOf(&kBaselineNibbles, &kAvx2Nibbles, &kAvx512Nibbles, &kAvx512VnniNibbles);
}

const AttentionKernel& BestAttentionKernel() {
  return *BestOf(&kBaselineAttention, &kAvx2Attention, &kAvx512Attention, &kAvx512VnniAttention);
}

#elif defined(__arm__)

namespace {

// ARMv7's NEON flushes subnormal numbers to zero, but records that it did. The rare work that
// meets one is done again without it.
template <auto kKernel, typename Work>
void KeepingSubnormals(const Work& work) {
  constexpr unsigned kUnderflowOrSubnormalInput = 0x88;
  __builtin_arm_set_fpscr(__builtin_arm_get_fpscr() & ~kUnderflowOrSubnormalInput);
  (kNeonFma.*kKernel)(work);
  if ((__builtin_arm_get_fpscr() & kUnderflowOrSubnormalInput) != 0) (kBaseline.*kKernel)(work);
}

// Flushing changes no softmax. Normalization needs binary64, which NEON lacks.
constexpr Kernels kCheckedNeon = {kMostLanes,
                                  KeepingSubnormals<&Kernels::multiply_floats>,
                                  KeepingSubnormals<&Kernels::multiply_integers>,
                                  KeepingSubnormals<&Kernels::filter_floats>,
                                  KeepingSubnormals<&Kernels::filter_integers>,
                                  [](const Rows& rows) { kNeonFma.softmax(rows); },
                                  [](const Rows& rows, bool centers, float epsilon) {
                                    kBaseline.normalize(rows, centers, epsilon);
                                  }};

}  // namespace

const Kernels& BestKernels() {
  return cpuinfo_initialize() && cpuinfo_has_arm_neon_fma() ? kCheckedNeon : kBaseline;
}

const NibbleKernel& BestNibbleKernel() {
  return cpuinfo_initialize() && cpuinfo_has_arm_neon_fma() ? kNeonFmaNibbles : kBaselineNibbles;
}

// Flushing changes none of its results.
const AttentionKernel& BestAttentionKernel() {
  return cpuinfo_initialize() && cpuinfo_has_arm_neon_fma() ? kNeonFmaAttention
                                                            : kBaselineAttention;
}

#else

const Kernels& BestKernels() { return kBaseline; }

const AttentionKernel& BestAttentionKernel() { return kBaselineAttention; }

const NibbleKernel& BestNibbleKernel() {
  return cpuinfo_initialize() && cpuinfo_has_arm_neon_dot() ? kNeonDotNibbles : kBaselineNibbles;
}

#endif

}  // namespace tare::simd
