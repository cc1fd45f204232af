// Times Tare's x86 kernels on layers of well-known networks. It reports products a second.
#include <benchmark/benchmark.h>

#include <cstdint>
#include <string>
#include <vector>

#include "sdk/runtime/aligned_bytes.h"
#include "sdk/runtime/kernels/x86/conv.h"

namespace tare::x86 {
namespace {

enum class Kind : uint8_t { kDense, kDepthwise, kToFloat };

struct Case {
  const char* name;
  Kind kind;
  size_t side;
  size_t inputs;
  size_t outputs;
  int32_t window = 1;
  int32_t stride = 1;
};

constexpr Case kCases[] = {
    {"first_7x7", Kind::kDense, 224, 3, 64, 7, 2},
    {"first_3x3", Kind::kDense, 224, 3, 32, 3, 2},
    {"narrow_3x3", Kind::kDense, 32, 16, 16, 3},
    {"early_3x3", Kind::kDense, 56, 64, 64, 3},
    {"late_3x3", Kind::kDense, 7, 512, 512, 3},
    {"early_expansion", Kind::kDense, 112, 16, 96},
    {"early_projection", Kind::kDense, 56, 144, 24},
    {"late_expansion", Kind::kDense, 7, 160, 960},
    {"classifier", Kind::kDense, 1, 1280, 1000},
    {"narrow_depthwise", Kind::kDepthwise, 48, 8, 8, 3},
    {"early_depthwise", Kind::kDepthwise, 112, 32, 32, 3},
    {"strided_depthwise", Kind::kDepthwise, 112, 96, 96, 3, 2},
    {"late_depthwise", Kind::kDepthwise, 14, 576, 576, 3},
    {"depthwise_5x5", Kind::kDepthwise, 14, 240, 240, 5},
    {"feed_forward", Kind::kToFloat, 12, 384, 1536},
};

void Convolve(benchmark::State& state, const Case& layer, InstructionSet instructions) {
  const int32_t pad = layer.window / 2;
  const WindowAxis axis{
      .size = layer.window, .stride = layer.stride, .pad_before = pad, .pad_after = pad};
  const bool is_depthwise = layer.kind == Kind::kDepthwise;
  const std::vector<int8_t> weights(
      (is_depthwise ? 1 : layer.inputs) * layer.outputs * axis.size * axis.size, 3);
  const std::vector<float> scales(layer.outputs, 0.01f);
  ConvSpec spec{{axis, axis}, is_depthwise, layer.inputs, layer.outputs, weights, {}, scales};
  if (layer.kind == Kind::kToFloat) spec.float_bias = scales;
  const Conv conv = Conv::Create(spec, instructions).value();

  Job job = conv.Plan({1, layer.side, layer.side}, /*threads=*/1);
  const size_t side = axis.OutputSize(static_cast<int64_t>(layer.side));
  const std::vector<int8_t> input(layer.side * layer.side * layer.inputs + runtime::kOverread, 5);
  const std::vector<RowGrid> grids(side * side, {1, 0.1f});
  const auto output = runtime::AllocateAligned(side * side * layer.outputs * sizeof(float));
  const auto scratch = runtime::AllocateAligned(job.scratch_bytes());
  for ([[maybe_unused]] auto turn : state) {
    job.Run(input.data(), layer.kind == Kind::kToFloat ? grids.data() : nullptr, output.get(),
            scratch.get(), /*pool=*/nullptr);
  }
  state.SetItemsProcessed(state.iterations() * static_cast<int64_t>(side * side * weights.size()));
}

void Register(const std::string& prefix, InstructionSet instructions) {
  for (const Case& layer : kCases) {
    benchmark::RegisterBenchmark(prefix + layer.name, Convolve, layer, instructions)
        ->Unit(benchmark::kMicrosecond);
  }
}

}  // namespace
}  // namespace tare::x86

int main(int argc, char** argv) {
  using tare::x86::InstructionSet;
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  if (__builtin_cpu_supports("avx2")) tare::x86::Register("avx2/", InstructionSet::kAvx2);
  if (__builtin_cpu_supports("avx512vnni"))
    tare::x86::Register("vnni/", InstructionSet::kAvx512Vnni);
  benchmark::RunSpecifiedBenchmarks();
}
