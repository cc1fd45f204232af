#include "calib/cli/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "calib/card/card.h"
#include "calib/report/tell.h"

namespace tare::cli {
namespace {

std::vector<std::string> GatherText(Team& team, const std::string& own) {
  std::vector<std::string> texts;
  for (const std::vector<double>& characters : team.Gather({own.begin(), own.end()})) {
    texts.emplace_back(characters.begin(), characters.end());
  }
  return texts;
}

}  // namespace

void ChosenDevice::Announce() const {
  if (!remark.empty()) Tell("device: {} ({})\n", name(), remark);
}

Result<ChosenDevice> ChooseDevice(const Options& options, Team& team) {
  const Result<card::Card> card = options.device == DeviceChoice::kCpu
                                      ? Unsupported("--device cpu")
                                      : card::OpenCard(options.worker_index);
  const std::vector<std::string> refusals = GatherText(team, card.status().message());
  const auto is_refusal = [](const std::string& text) { return !text.empty(); };
  const auto first = std::ranges::find_if(refusals, is_refusal);
  const bool automatic = options.device == DeviceChoice::kAuto;
  if (first == refusals.end()) return ChosenDevice{card->device, automatic ? card->name : ""};

  const std::string why =
      first == refusals.begin()
          ? *first
          : fmt::format(
                "each worker needs a card of its own, and {} of {} cannot have one: worker {}: {}",
                std::ranges::count_if(refusals, is_refusal), refusals.size(),
                first - refusals.begin(), *first);
  if (options.device != DeviceChoice::kCuda) return ChosenDevice{c10::kCPU, automatic ? why : ""};
  return Unsupported(fmt::format("--device cuda: {}; see `tare doctor`, or use --device cpu", why));
}

}  // namespace tare::cli
