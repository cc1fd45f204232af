#ifndef TARE_SDK_FORMAT_SELF_TEST_H_
#define TARE_SDK_FORMAT_SELF_TEST_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// What the host and the device must agree on for a model's self-test.
namespace tare::format {

// The codes of the model's input number `input`: the bytes of SplitMix64, started
// at seed + input, lowest first.
std::vector<int8_t> GenerateInput(uint64_t seed, size_t input, size_t count);

uint64_t Digest(std::span<const int8_t> codes);

}  // namespace tare::format

#endif  // TARE_SDK_FORMAT_SELF_TEST_H_
