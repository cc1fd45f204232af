#include "sdk/runtime/xnnpack/library.h"

#include <cpuinfo.h>
#include <xnnpack.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <random>
#include <string_view>
#include <vector>

#include "tests/support/results.h"

namespace tare::runtime::xnnpack {
namespace {

constexpr uint32_t kSide = 3;
constexpr int8_t kInputZero = -7;
constexpr int8_t kOutputZero = 3;
constexpr float kWeightScale = 1.0f / 1024;

// The window covers the whole image. Input and output have a scale of 1.
struct OnePixelConv {
  size_t inputs;
  size_t outputs;
  std::vector<int8_t> image;
  std::vector<int8_t> weights;
  std::vector<int32_t> bias;
};

OnePixelConv RandomConv(size_t inputs, size_t outputs) {
  std::mt19937 random(1);
  const auto code = [&] {
    return static_cast<int8_t>(std::uniform_int_distribution(-127, 127)(random));
  };
  OnePixelConv conv{inputs, outputs};
  conv.image.resize(inputs * kSide * kSide);
  conv.weights.resize(outputs * conv.image.size());
  conv.bias.resize(outputs);
  std::ranges::generate(conv.image, code);
  std::ranges::generate(conv.weights, code);
  std::ranges::generate(conv.bias, [&] { return 100 * code(); });
  return conv;
}

std::vector<int8_t> RunNaively(const OnePixelConv& conv) {
  std::vector<int8_t> codes;
  auto weight = conv.weights.begin();
  for (int32_t sum : conv.bias) {
    for (const int8_t x : conv.image) sum += (x - kInputZero) * *weight++;
    const float code = std::nearbyint(static_cast<float>(sum) * kWeightScale) + kOutputZero;
    codes.push_back(static_cast<int8_t>(std::clamp(code, -128.0f, 127.0f)));
  }
  return codes;
}

// Empty if XNNPACK reports a failure.
std::vector<int8_t> RunWithXnnpack(OnePixelConv conv) {
  conv.image.resize(conv.image.size() + XNN_EXTRA_BYTES);
  const std::vector scales(conv.outputs, kWeightScale);
  std::vector<int8_t> codes(conv.outputs);
  xnn_operator_t op = nullptr;
  if (xnn_create_convolution2d_nhwc_qs8_qc8w(
          0, 0, 0, 0, kSide, kSide, 1, 1, 1, 1, /*groups=*/1, conv.inputs, conv.outputs,
          conv.inputs, conv.outputs, kInputZero, 1, scales.data(), conv.weights.data(),
          conv.bias.data(), kOutputZero, 1, -128, 127, /*flags=*/0, nullptr, nullptr,
          &op) != xnn_status_success) {
    return {};
  }
  const std::unique_ptr<xnn_operator, decltype(&xnn_delete_operator)> owner(op,
                                                                            xnn_delete_operator);
  size_t scratch = 0;
  size_t alignment = 0;
  const bool ran = xnn_reshape_convolution2d_nhwc_qs8_qc8w(op, /*batch_size=*/1, kSide, kSide,
                                                           &scratch, &alignment, nullptr, nullptr,
                                                           nullptr) == xnn_status_success &&
                   xnn_setup_convolution2d_nhwc_qs8_qc8w(op, nullptr, conv.image.data(),
                                                         codes.data()) == xnn_status_success &&
                   xnn_run_operator(op, nullptr) == xnn_status_success;
  return ran ? codes : std::vector<int8_t>();
}

// Crashes on Cortex-A7 without third_party/xnnpack_cortex_a7.patch.
TEST(LibraryTest, ConvolvesToOnePixel) {
  Must(Initialize());
  // Below, at and past the 8 channels that a kernel takes at a time.
  for (const size_t inputs : {3, 8, 21}) {
    for (const size_t outputs : {2, 8, 19}) {
      const OnePixelConv conv = RandomConv(inputs, outputs);
      EXPECT_EQ(RunWithXnnpack(conv), RunNaively(conv)) << inputs << " to " << outputs;
    }
  }
}

// If a core went unrecognized, every test would pass without running its kernels.
TEST(LibraryTest, RecognizesTheEmulatedCore) {
  const char* emulated = std::getenv("QEMU_CPU");  // NOLINT(concurrency-mt-unsafe)
  if (emulated == nullptr) GTEST_SKIP() << "this CPU is real";
  const struct {
    std::string_view name;
    cpuinfo_uarch uarch;
    const char* instruction_set;
  } cores[] = {
      {"cortex-a7", cpuinfo_uarch_cortex_a7, "neon"},
      {"cortex-a15", cpuinfo_uarch_cortex_a15, "neon"},
      {"cortex-a53", cpuinfo_uarch_cortex_a53, "neon"},
      {"cortex-a55", cpuinfo_uarch_cortex_a55, "neon-dot"},
      {"cortex-a72", cpuinfo_uarch_cortex_a72, "neon"},
      {"cortex-a76", cpuinfo_uarch_cortex_a76, "neon-dot"},
      {"neoverse-v1", cpuinfo_uarch_neoverse_v1, "i8mm"},
      // ARMv8 in 32 bits. There, cpuinfo trusts dot products only on chips that it knows.
      {"max", cpuinfo_uarch_cortex_a57, "neon"},
  };
  const auto* core = std::ranges::find(cores, emulated, [](const auto& c) { return c.name; });
  ASSERT_NE(core, std::end(cores)) << "add a row for " << emulated;
  Must(Initialize());
  EXPECT_EQ(cpuinfo_get_uarch(0)->uarch, core->uarch);
  EXPECT_STREQ(InstructionSet(), core->instruction_set);
}

}  // namespace
}  // namespace tare::runtime::xnnpack
