#include "calib/api/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "calib/base/messages.h"
#include "calib/sim/gpu/gpu.h"

namespace tare {
namespace {

std::vector<std::string> GatherText(WorkerGroup& workers, const std::string& own) {
  std::vector<std::string> texts;
  for (const std::vector<double>& characters : workers.Gather({own.begin(), own.end()})) {
    texts.emplace_back(characters.begin(), characters.end());
  }
  return texts;
}

}  // namespace

void ChosenDevice::Announce() const {
  if (!remark.empty()) LogInfo("device: {} ({})", name(), remark);
}

Result<ChosenDevice> ChooseDevice(DeviceChoice choice, WorkerGroup& workers) {
  const Result<gpu::Gpu> gpu = choice == DeviceChoice::kCpu
                                   ? Unsupported("--device cpu")
                                   : gpu::OpenGpu(static_cast<int>(workers.local_shard().index));
  const std::vector<std::string> refusals = GatherText(workers, gpu.status().message());
  const auto is_refusal = [](const std::string& text) { return !text.empty(); };
  const auto first = std::ranges::find_if(refusals, is_refusal);
  const bool automatic = choice == DeviceChoice::kAuto;
  if (first == refusals.end()) return ChosenDevice{gpu->device, automatic ? gpu->name : ""};

  const std::string why =
      first == refusals.begin()
          ? *first
          : fmt::format(
                "each worker needs a GPU of its own, and {} of {} cannot have one: worker {}: {}",
                std::ranges::count_if(refusals, is_refusal), refusals.size(),
                first - refusals.begin(), *first);
  if (choice != DeviceChoice::kCuda) return ChosenDevice{c10::kCPU, automatic ? why : ""};
  return Unsupported(fmt::format("--device cuda: {}; see `tare doctor`, or use --device cpu", why));
}

}  // namespace tare
