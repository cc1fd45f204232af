#ifndef TARE_TESTS_CONFORMANCE_AVX_VNNI_EMULATION_H_
#define TARE_TESTS_CONFORMANCE_AVX_VNNI_EMULATION_H_

namespace tare::conformance {

// From now on, a CPU with AVX2 alone runs VPDPBUSD in a signal handler. That is the one instruction
// of AVX-VNNI that XNNPACK uses, and QEMU lacks it.
void EmulateAvxVnni();

}  // namespace tare::conformance

#endif  // TARE_TESTS_CONFORMANCE_AVX_VNNI_EMULATION_H_
