// libFuzzer's entry points. docs/internals/fuzzing.md says how to run them.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <vector>

#include "tests/fuzz/exercise.h"
#include "tests/fuzz/mutate.h"

// Internal to XNNPACK.
#include <xnnpack/hardware-config.h>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

// A CPU with more than AVX2 would never run the AVX2 kernels.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
#if XNN_ARCH_X86_64
  if (std::getenv("TARE_FUZZ_AVX2") != nullptr) {
    auto& cpu = *const_cast<xnn_hardware_config*>(xnn_init_hardware_config());
    cpu.use_x86_avx512f = cpu.use_x86_avx512skx = cpu.use_x86_avx512vbmi = false;
    cpu.use_x86_avx512vnni = cpu.use_x86_avx512vnnigfni = false;
    cpu.use_x86_avx256skx = cpu.use_x86_avx256vnni = cpu.use_x86_avx256vnnigfni = false;
    cpu.use_x86_avxvnni = false;
  }
#endif
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto outcome = tare::fuzz::Exercise(std::as_bytes(std::span(data, size)));
  if (outcome.ok()) return 0;
  std::fprintf(stderr, "%s\n", outcome.status().message().c_str());
  std::abort();
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned int seed) {
  tare::fuzz::Dice dice(seed);
  if (!dice.OneIn(4)) {
    const std::span<std::byte> buffer = std::as_writable_bytes(std::span(data, max_size));
    const std::vector<std::byte> mutant = tare::fuzz::Mutate(buffer.first(size), dice);
    if (mutant.size() <= max_size) {
      std::ranges::copy(mutant, buffer.begin());
      return mutant.size();
    }
  }
  return LLVMFuzzerMutate(data, size, max_size);
}
