// Random choices that are the same with every standard library. The standard fixes
// its engines and seed_seq, but neither its distributions nor std::shuffle.
#ifndef TARE_CALIB_DATA_TRAINING_RANDOM_H_
#define TARE_CALIB_DATA_TRAINING_RANDOM_H_

#include <cstdint>
#include <random>
#include <span>
#include <utility>

namespace tare::feed {

enum class Purpose : uint8_t {
  kHeldOut,
  kOrder,
  kAugmentation,
  kReconstruction,
  kRows,
  kProbes,
  kText
};

// Each set of arguments gives numbers of its own.
inline std::mt19937_64 RandomFor(Purpose purpose, uint64_t seed, uint64_t epoch = 0,
                                 uint64_t batch = 0) {
  // It takes 32 bits of each.
  std::seed_seq words{static_cast<uint64_t>(purpose), seed, seed >> 32, epoch, batch};
  return std::mt19937_64(words);
}

inline int64_t DrawBelow(int64_t limit, std::mt19937_64& random) {
  return static_cast<int64_t>(random() % limit);
}

inline void Shuffle(std::span<int64_t> items, std::mt19937_64 random) {
  for (int64_t left = std::ssize(items); left > 1; --left) {
    std::swap(items[left - 1], items[DrawBelow(left, random)]);
  }
}

}  // namespace tare::feed

#endif  // TARE_CALIB_DATA_TRAINING_RANDOM_H_
