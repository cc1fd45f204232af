#ifndef TARE_SDK_FORMAT_CHECKSUM_H_
#define TARE_SDK_FORMAT_CHECKSUM_H_

#include <cstddef>
#include <cstdint>
#include <span>

namespace tare::format {

// The XXH64 hash of the xxHash specification.
uint64_t Xxh64(std::span<const std::byte> bytes, uint64_t seed);

// The checksum of a file that has a header. It covers all but its own 8 bytes.
uint64_t FileChecksum(std::span<const std::byte> file);

// Writes the checksum into the header.
void Seal(std::span<std::byte> file);

}  // namespace tare::format

#endif  // TARE_SDK_FORMAT_CHECKSUM_H_
