// Times a convolution and its activation on one thread, fused and unfused in turns. The unfused
// model also outputs the tensor between the two, which keeps the plan from fusing them.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "tare/tare_cc.h"
#include "tests/support/fusion_case.h"

namespace tare::test {
namespace {

constexpr ConvShape kShapes[] = {
    {"3x3, 112x112, 3 to 32 channels", 112, 3, 32, 3},
    {"3x3, 56x56, 64 to 64 channels", 56, 64, 64, 3},
    {"1x1, 112x112, 16 to 96 channels", 112, 16, 96},
    {"1x1, 320x320, 32 to 32 channels", 320, 32, 32},
    {"Depthwise 3x3, 56x56, 144 channels", 56, 144, 144, 3, 144},
    {"Dilated 3x3, 56x56, 32 channels", 56, 32, 32, 3, 1, 2},
};

void Check(const Status& status) {
  if (status.ok()) return;
  std::fprintf(stderr, "%s\n", status.message().c_str());
  std::exit(EXIT_FAILURE);
}

Context Start(const std::vector<std::byte>& file) {
  Context context = *Context::Create(*Model::LoadMemory(file));
  Check(context.SetInput("x", RandomValues(context.input(0)->element_count, 4)));
  return context;
}

// Of a second run, so that the other context's data has left the cache.
double Seconds(Context& context) {
  Check(context.Run());
  const auto start = std::chrono::steady_clock::now();
  Check(context.Run());
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void Compare(const ConvShape& shape, Follower follower) {
  draft::Draft model = FusionCase(shape, follower).Model();
  const std::vector<std::byte> fused_file = model.ToFile();
  model.AddOutput(model.nodes[0]->output);
  const std::vector<std::byte> unfused_file = model.ToFile();
  Context fused = Start(fused_file);
  Context unfused = Start(unfused_file);
  std::array<double, 201> ratios{};
  for (double& ratio : ratios) ratio = Seconds(fused) / Seconds(unfused);
  std::ranges::sort(ratios);
  std::printf(
      "| %s | %s | %.2f | %.2f |\n", shape.name, follower == Follower::kTable ? "table" : "PRelu",
      ratios[ratios.size() / 2],
      static_cast<double>(fused.arena_bytes()) / static_cast<double>(unfused.arena_bytes()));
}

}  // namespace
}  // namespace tare::test

int main() {
  using tare::test::Follower;
  std::printf("Fused over unfused, with %s\n\n", tare_instruction_set());
  std::puts("| Convolution | Activation | Median time | Arena |\n|---|---|---|---|");
  for (const auto& shape : tare::test::kShapes) {
    tare::test::Compare(shape, Follower::kTable);
    tare::test::Compare(shape, Follower::kChannelSlopes);
  }
}
