#include "calib/data/sampling.h"

#include <algorithm>
#include <random>

namespace tare {

std::vector<int64_t> ChooseSamples(int64_t total, int64_t count, uint64_t seed) {
  count = std::min(count, total);
  // The standard fixes this engine's output, but not that of its distributions.
  std::mt19937_64 random(seed);
  std::vector<int64_t> indices;
  int64_t begin = 0;
  for (int64_t i = 1; i <= count; ++i) {
    const auto end = static_cast<int64_t>(static_cast<__int128_t>(total) * i / count);
    indices.push_back(begin + static_cast<int64_t>(random() % (end - begin)));
    begin = end;
  }
  return indices;
}

}  // namespace tare
