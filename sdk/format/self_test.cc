#include "sdk/format/self_test.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "sdk/format/checksum.h"

namespace tare::format {

std::vector<int8_t> GenerateInput(uint64_t seed, size_t input, size_t count) {
  std::vector<int8_t> codes(count);
  uint64_t state = seed + input;
  uint64_t word = 0;
  for (size_t i = 0; i < count; ++i, word >>= 8) {
    if (i % 8 == 0) {
      word = state += 0x9E3779B97F4A7C15;
      word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9;
      word = (word ^ (word >> 27)) * 0x94D049BB133111EB;
      word ^= word >> 31;
    }
    codes[i] = static_cast<int8_t>(word);
  }
  return codes;
}

std::vector<int16_t> GenerateWideInput(uint64_t seed, size_t input, size_t count, int32_t bits) {
  const std::vector<int8_t> bytes = GenerateInput(seed, input, count * sizeof(int16_t));
  std::vector<int16_t> codes(count);
  for (size_t i = 0; i < count; ++i) {
    const int32_t pair = 256 * bytes[2 * i + 1] + static_cast<uint8_t>(bytes[2 * i]);
    codes[i] = static_cast<int16_t>(pair >> (16 - bits));
  }
  return codes;
}

std::vector<int64_t> GenerateIntegers(uint64_t seed, size_t input, size_t count,
                                      uint32_t index_limit) {
  std::vector<int64_t> integers(count, 1);
  if (index_limit == 0) return integers;
  const std::vector<int8_t> bytes = GenerateInput(seed, input, count * sizeof(uint32_t));
  for (size_t i = 0; i < count; ++i) {
    uint32_t word = 0;
    std::memcpy(&word, &bytes[i * sizeof(word)], sizeof(word));
    integers[i] = word % index_limit;
  }
  return integers;
}

void UnifyNans(std::span<float> values) {
  for (float& value : values) {
    if (std::isnan(value)) value = std::numeric_limits<float>::quiet_NaN();
  }
}

uint64_t Digest(std::span<const std::byte> elements) { return Xxh64(elements, 0); }

bool IsWithin(float tolerance, float expected, float actual) {
  return expected == actual || std::abs(expected - actual) <= tolerance ||
         (std::isnan(expected) && std::isnan(actual));
}

}  // namespace tare::format
