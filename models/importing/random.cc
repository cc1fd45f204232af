#include "models/importing/random.h"

#include <bit>
#include <numbers>
#include <random>
#include <vector>

#include "models/importing/options.h"

namespace tare::importing {
namespace {

// Squares of numbers below it fit int64.
constexpr int64_t kPrime = INT32_MAX;
constexpr int64_t kLevels = 1 << 23;

Symbol Draw(const SourceNode& node, const Shape& shape, float node_seed, uint32_t stream) {
  const auto seed = node.target->pinned.find(kRandomSeed);
  std::vector<uint32_t> words(node.name.begin(), node.name.end());
  words.insert(words.end(),
               {seed == node.target->pinned.end() ? 0 : static_cast<uint32_t>(seed->second),
                std::bit_cast<uint32_t>(node_seed), stream});
  std::vector<uint32_t> keys(4);
  std::seed_seq(words.begin(), words.end()).generate(keys.begin(), keys.end());
  Symbol hash = Symbol::Count(node, ElementCount(shape));
  for (const uint32_t key : keys) {
    hash = Modulo(hash + (key >> 1), kPrime);
    hash = Modulo(Modulo(hash * hash, kPrime) * hash, kPrime);
  }
  return ((Modulo(hash, kLevels).Floats() + 0.5) / kLevels).Reshaped(shape);
}

}  // namespace

Symbol UniformNoise(const SourceNode& node, const Shape& shape, float node_seed) {
  return Draw(node, shape, node_seed, 0);
}

// By the Box-Muller transform.
Symbol NormalNoise(const SourceNode& node, const Shape& shape, float node_seed) {
  const Expression u;
  const Symbol radius =
      Draw(node, shape, node_seed, 0).Map(Apply(Function::kSqrt, -2.0f * Apply(Function::kLog, u)));
  return radius * Draw(node, shape, node_seed, 1)
                      .Map(Apply(Function::kCos, 2 * std::numbers::pi_v<float> * u));
}

}  // namespace tare::importing
