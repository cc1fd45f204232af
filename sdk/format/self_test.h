#ifndef TARE_SDK_FORMAT_SELF_TEST_H_
#define TARE_SDK_FORMAT_SELF_TEST_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sdk/arith/affine.h"

// What the host and the device must agree on for a model's self-test.
namespace tare::format {

// The codes of the model's input number `input`: the bytes of SplitMix64, started
// at seed + input, lowest first.
std::vector<int8_t> GenerateInput(uint64_t seed, size_t input, size_t count);

// An int16 input takes those bytes in pairs, shifted right to its width.
std::vector<int16_t> GenerateWideInput(uint64_t seed, size_t input, size_t count, int32_t bits);

// A float input takes the numbers that the int8 codes stand for on this grid.
inline constexpr AffineParams kFloatInputGrid{.scale = 1.0f / 128};

// What an input of integers takes instead. With an index count, each is four of those bytes,
// lowest first, modulo the count. Without one, as for an attention mask, all are 1.
std::vector<int64_t> GenerateIntegers(uint64_t seed, size_t input, size_t count,
                                      uint32_t index_limit);

// The bits of a NaN differ between CPUs, so this comes before a digest of floats.
void UnifyNans(std::span<float> values);

// Of a tensor's elements, as its type has them.
uint64_t Digest(std::span<const std::byte> elements);
// Of a node with several outputs: takes in the next one's.
constexpr uint64_t ChainDigests(uint64_t so_far, uint64_t next) { return 31 * so_far + next; }

// The rest is for files whose outputs have tolerances.

// In place of the digest of a node that was not bit-reproducible.
inline constexpr uint64_t kNoDigest = 0;

// Where, among an output's elements, the self-test takes one of its samples.
constexpr size_t SampleIndex(size_t sample, size_t samples, size_t elements) {
  return static_cast<size_t>(uint64_t{sample} * elements / samples);
}

// An infinity is close only to itself, and NaN to NaN.
bool IsWithin(float tolerance, float expected, float actual);

}  // namespace tare::format

#endif  // TARE_SDK_FORMAT_SELF_TEST_H_
