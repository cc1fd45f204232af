// Compares each kernel on a card with its emulation, and times it. See docs/cuda.md.
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "calib/cuda/check/card.h"
#include "calib/cuda/check/cases.h"
#include "calib/cuda/check/compare.h"

namespace tare::cuda {
namespace {

constexpr size_t kCopiedBytes = size_t{256} << 20;
constexpr double kTargetShare = 0.7;

// Counts each byte of the pass's tensors once.
double BytesPerSecond(const Case& test, Card& card) {
  Workspace workspace(card, Placement::kAligned);
  const Pass pass = test.make(workspace, test.timed);
  const auto bytes = static_cast<double>(workspace.bytes());
  return bytes / card.SecondsToRun(pass, workspace.AddBlank<float>(ScratchSize(pass)));
}

// Whether every kernel is exact.
bool CheckKernels(Card& card) {
  const double copy = 2 * kCopiedBytes / card.SecondsToCopy(kCopiedBytes);
  std::printf("%s copies at %.0f GB/s, read and written\n", card.name().c_str(), copy / 1e9);
  std::vector<Shape> shapes(std::begin(kHardShapes), std::end(kHardShapes));
  shapes.push_back(kCappedShape);
  bool exact = true;
  for (const Case& test : Cases()) {
    std::printf("%-28s ", test.name);
    std::fflush(stdout);
    if (const std::string difference = FirstDifference(test, shapes, card); !difference.empty()) {
      std::printf("FAILED at %s\n", difference.c_str());
      exact = false;
      continue;
    }
    const double speed = BytesPerSecond(test, card);
    std::printf("exact %6.0f GB/s %4.0f%% of copy%s\n", speed / 1e9, 100 * speed / copy,
                speed < kTargetShare * copy ? ", below the target" : "");
  }
  return exact;
}

}  // namespace
}  // namespace tare::cuda

int main(int argc, char** argv) {
  if (argc > 1) {
    std::fprintf(stderr, "%s takes no arguments; choose a card with CUDA_VISIBLE_DEVICES\n",
                 argv[0]);
    return 2;
  }
  std::optional<tare::cuda::Card> card;
  try {
    return tare::cuda::CheckKernels(card.emplace()) ? 0 : 1;
  } catch (const std::runtime_error& error) {
    std::fprintf(stderr, "%s: %s\n", card ? "the check failed" : "no usable card", error.what());
    return card ? 1 : 2;
  }
}
