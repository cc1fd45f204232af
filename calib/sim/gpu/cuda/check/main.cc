// Compares each kernel on a GPU with its emulation, and times it. See docs/internals/gpu-check.md.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <future>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "calib/sim/gpu/cuda/check/cases.h"
#include "calib/sim/gpu/cuda/check/compare.h"
#include "calib/sim/gpu/cuda/check/gpu.h"

namespace tare::cuda {
namespace {

constexpr size_t kCopiedBytes = size_t{256} << 20;
constexpr double kTargetShare = 0.8;

// Stands in for a GPU, so that the check itself can be tested. Its threads take turns in the
// opposite order to those of the emulation that it is compared with.
class EmulatedGpu : public EmulatedDevice {
 public:
  EmulatedGpu() : EmulatedDevice(Order::kDescending) {}

  static std::string name() { return "An emulated GPU"; }

  double SecondsToRun(const Pass& pass, float* scratch) {
    return Seconds([&] { Run(pass, scratch); });
  }
  double SecondsToCopy(size_t bytes) {
    const std::vector<std::byte> from(bytes);
    const std::shared_ptr<std::byte> to = Allocate(bytes);
    // Or the compiler would drop a copy that nothing reads.
    std::byte* volatile target = to.get();
    return Seconds([&] { Copy(target, from.data(), bytes); });
  }

 private:
  static double Seconds(const auto& work) {
    std::array<std::chrono::duration<double>, 3> rounds{};
    for (auto& round : rounds) {
      const auto start = std::chrono::steady_clock::now();
      work();
      round = std::chrono::steady_clock::now() - start;
    }
    std::ranges::sort(rounds);
    return rounds[1].count();
  }
};

struct Timing {
  // Those read, and those written.
  size_t bytes;
  double seconds;

  double GigabytesPerSecond() const { return static_cast<double>(bytes) / seconds / 1e9; }
};

Timing Time(const Case& test, Shape shape, auto& gpu) {
  Workspace workspace(gpu, Placement::kAligned);
  const Pass pass = test.make(workspace, shape);
  const size_t bytes = workspace.traffic();
  return {bytes, gpu.SecondsToRun(pass, workspace.AddBlank<float>(ScratchSize(pass)))};
}

// For each case. The emulation is slow, so several threads compare, each on a stream of its own.
template <typename AnyGpu>
std::vector<std::string> FindDifferences(const std::vector<Shape>& shapes) {
  constexpr unsigned kMostThreads = 12;
  std::vector<std::string> differences(Cases().size());
  std::atomic<size_t> next = 0;
  const auto compare = [&] {
    AnyGpu gpu;
    for (size_t i = next++; i < differences.size(); i = next++) {
      differences[i] = FirstDifference(Cases()[i], shapes, gpu);
    }
  };
  std::vector<std::future<void>> threads(
      std::clamp(std::thread::hardware_concurrency(), 1U, kMostThreads));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, compare);
  for (std::future<void>& thread : threads) thread.get();
  return differences;
}

// Prints a Markdown table, and returns whether every kernel is exact. What is timed is `shrink`
// times smaller than a GPU needs.
template <typename AnyGpu>
bool CheckKernels(AnyGpu& gpu, const std::vector<Shape>& shapes, int64_t shrink) {
  const size_t copied = kCopiedBytes / shrink;
  const double copy = Timing{2 * copied, gpu.SecondsToCopy(copied)}.GigabytesPerSecond();
  std::printf("%s copies at %.0f GB/s, read and written.\n\n", gpu.name().c_str(), copy);
  std::printf("| Kernel | Bits | Timed on | ms | GB/s | Of copy |\n|---|---|---|---|---|---|\n");
  bool exact = true;
  const std::vector<std::string> differences = FindDifferences<AnyGpu>(shapes);
  for (size_t i = 0; i < differences.size(); ++i) {
    const Case& test = Cases()[i];
    std::printf("| %s | ", test.name);
    std::fflush(stdout);
    if (!differences[i].empty()) {
      std::printf("FAILED at %s | | | | |\n", differences[i].c_str());
      exact = false;
      continue;
    }
    const Shape shape{std::max<int64_t>(test.timed.rows / shrink, 1), test.timed.columns};
    const Timing timing = Time(test, shape, gpu);
    const double share = timing.GigabytesPerSecond() / copy;
    std::printf("exact | %" PRId64 " x %" PRId64 " | %.4f | %.0f | %.0f%%%s |\n", shape.rows,
                shape.columns, timing.seconds * 1e3, timing.GigabytesPerSecond(), 100 * share,
                share < kTargetShare ? ", misses the target" : "");
  }
  return exact;
}

int Main(std::string_view device) {
  std::vector<Shape> shapes(std::begin(kHardShapes), std::end(kHardShapes));
  if (device == "cpu") {
    EmulatedGpu emulated;
    return CheckKernels(emulated, shapes, /*shrink=*/256) ? 0 : 1;
  }
  shapes.push_back(kCappedShape);
  std::optional<Gpu> gpu;
  try {
    return CheckKernels(gpu.emplace(), shapes, /*shrink=*/1) ? 0 : 1;
  } catch (const std::runtime_error& error) {
    std::fprintf(stderr, "%s: %s\n", gpu ? "the check failed" : "no usable GPU", error.what());
    return gpu ? 1 : 2;
  }
}

}  // namespace
}  // namespace tare::cuda

int main(int argc, char** argv) {
  const std::vector<std::string_view> words(argv + 1, argv + argc);
  if (words.empty()) return tare::cuda::Main("cuda");
  if (words.size() == 2 && words[0] == "--device" && (words[1] == "cpu" || words[1] == "cuda")) {
    return tare::cuda::Main(words[1]);
  }
  std::fprintf(stderr, "usage: %s [--device cuda|cpu]; choose a GPU with CUDA_VISIBLE_DEVICES\n",
               argv[0]);
  return 2;
}
