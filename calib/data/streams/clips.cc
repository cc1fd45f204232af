#include "calib/data/streams/clips.h"

#include <algorithm>

#include "calib/data/sampling.h"

namespace tare {

std::vector<std::span<const int64_t>> CutIntoClips(const DataLayout& layout,
                                                   std::span<const int64_t> samples,
                                                   int64_t length) {
  std::vector<std::span<const int64_t>> clips;
  for (; !samples.empty(); samples = samples.subspan(clips.back().size())) {
    int64_t count = 1;
    while (count < std::min(length, std::ssize(samples)) &&
           layout.Follows(samples[count - 1], samples[count]))
      ++count;
    clips.push_back(samples.first(count));
  }
  return clips;
}

std::vector<int64_t> ChooseClips(const DataLayout& layout, std::span<const int64_t> samples,
                                 int64_t count, uint64_t seed) {
  if (count < 1) return {};
  constexpr int64_t kClips = 16;
  // Whole clips of training, so that none is cut short.
  const int64_t length =
      std::min(count, std::max<int64_t>(count / kClips / kClipSteps, 1) * kClipSteps);
  const std::vector<std::span<const int64_t>> clips = CutIntoClips(layout, samples, length);
  const int64_t total = std::ssize(clips);
  const int64_t wanted =
      std::min(std::max<int64_t>(count * total / std::ssize(samples), 1), total - 1);
  std::vector<int64_t> chosen;
  for (const int64_t clip : ChooseSamples(total, wanted, seed))
    chosen.insert(chosen.end(), clips[clip].begin(), clips[clip].end());
  return chosen;
}

}  // namespace tare
