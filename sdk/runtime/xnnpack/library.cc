#include "sdk/runtime/xnnpack/library.h"

#include <xnnpack.h>

#include "sdk/runtime/xnnpack/operator.h"

// Internal to XNNPACK: check these when it is upgraded.
#include <xnnpack/config.h>
#include <xnnpack/hardware-config.h>

namespace tare::runtime::xnnpack {

void DeleteOperator::operator()(xnn_operator* op) const { xnn_delete_operator(op); }

Status Initialize() {
  // Once: a second call writes the allocator while the first may be reading it.
  static const xnn_status status = xnn_initialize(/*allocator=*/nullptr);
  if (status != xnn_status_success) return Unsupported("XNNPACK does not support this CPU");
#if XNN_ARCH_X86_64
  // XNNPACK would have no kernel for a mean, and crash.
  if (!xnn_init_hardware_config()->use_x86_ssse3) return Unsupported("this CPU lacks SSSE3");
#endif
  return {};
}

// In the order of XNNPACK's init_qs8_qc8w_gemm_config.
const char* InstructionSet() {
  const xnn_hardware_config* cpu = xnn_init_hardware_config();
  if (cpu == nullptr) return "none";
#if XNN_ARCH_X86_64
  if (XNN_ENABLE_AVX512VNNI && cpu->use_x86_avx512vnni) return "avx512-vnni";
  if (XNN_ENABLE_AVXVNNI && cpu->use_x86_avxvnni) return "avx-vnni";
  if (XNN_ENABLE_AVX512SKX && cpu->use_x86_avx512skx) return "avx512";
  if (cpu->use_x86_avx2) return "avx2";
  if (cpu->use_x86_avx) return "avx";
  return cpu->use_x86_sse4_1 ? "sse4.1" : "sse2";
#elif XNN_ARCH_ARM64
  if (XNN_ENABLE_ARM_I8MM && cpu->use_arm_neon_i8mm) return "i8mm";
  return XNN_ENABLE_ARM_DOTPROD && cpu->use_arm_neon_dot ? "neon-dot" : "neon";
#elif XNN_ARCH_ARM
  if (!cpu->use_arm_neon) return "armv6-simd";
  return XNN_ENABLE_ARM_DOTPROD && cpu->use_arm_neon_dot ? "neon-dot" : "neon";
#else
  return "scalar";
#endif
}

LookupKernel GetLookupKernel() { return xnn_init_x8_lut_config()->microkernel; }

}  // namespace tare::runtime::xnnpack
