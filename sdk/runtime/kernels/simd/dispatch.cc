#include "sdk/runtime/kernels/simd/kernels.h"

#ifdef __arm__
#include <cpuinfo.h>
#endif

namespace tare::simd {

#if defined(__x86_64__)

// As BUILD compiles them.
const Kernels& BestKernels() {
  // A global constructor may load a model.
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2"))
    return kBaseline;
  // Every CPU that has this part of AVX-512 has DQ and VL too.
  if (!__builtin_cpu_supports("avx512bw")) return kAvx2;
  // And this one came with VNNI, or after it.
  return __builtin_cpu_supports("avx512vbmi2") ? kAvx512Vnni : kAvx512;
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

#else

const Kernels& BestKernels() { return kBaseline; }

#endif

}  // namespace tare::simd
