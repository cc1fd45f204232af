#include "sdk/format/checksum.h"

#include <array>
#include <bit>
#include <cstring>

#include "sdk/format/reader.h"

namespace tare::format {
namespace {

static_assert(std::endian::native == std::endian::little, "constants are read in place");

constexpr uint64_t kPrime1 = 0x9E3779B185EBCA87;
constexpr uint64_t kPrime2 = 0xC2B2AE3D27D4EB4F;
constexpr uint64_t kPrime3 = 0x165667B19E3779F9;
constexpr uint64_t kPrime4 = 0x85EBCA77C2B2AE63;
constexpr uint64_t kPrime5 = 0x27D4EB2F165667C5;

template <typename Word>
uint64_t Take(std::span<const std::byte>& bytes) {
  Word word = 0;
  std::memcpy(&word, bytes.data(), sizeof(word));
  bytes = bytes.subspan(sizeof(word));
  return word;
}

uint64_t Mix(uint64_t lane, uint64_t word) {
  return std::rotl(lane + word * kPrime2, 31) * kPrime1;
}

// Consumes all whole stripes of 32 bytes.
uint64_t HashStripes(std::span<const std::byte>& bytes, uint64_t seed) {
  std::array<uint64_t, 4> lanes = {seed + kPrime1 + kPrime2, seed + kPrime2, seed, seed - kPrime1};
  while (bytes.size() >= sizeof(lanes)) {
    for (uint64_t& lane : lanes) lane = Mix(lane, Take<uint64_t>(bytes));
  }
  uint64_t hash = std::rotl(lanes[0], 1) + std::rotl(lanes[1], 7) + std::rotl(lanes[2], 12) +
                  std::rotl(lanes[3], 18);
  for (const uint64_t lane : lanes) hash = (hash ^ Mix(0, lane)) * kPrime1 + kPrime4;
  return hash;
}

size_t ChecksumOffset(std::span<const std::byte> file) {
  return reinterpret_cast<const std::byte*>(schema::GetModel(file.data())->header()) - file.data();
}

}  // namespace

uint64_t Xxh64(std::span<const std::byte> bytes, uint64_t seed) {
  uint64_t hash = bytes.size();
  hash += bytes.size() >= 32 ? HashStripes(bytes, seed) : seed + kPrime5;
  while (bytes.size() >= 8) {
    hash = std::rotl(hash ^ Mix(0, Take<uint64_t>(bytes)), 27) * kPrime1 + kPrime4;
  }
  if (bytes.size() >= 4) {
    hash = std::rotl(hash ^ (Take<uint32_t>(bytes) * kPrime1), 23) * kPrime2 + kPrime3;
  }
  while (!bytes.empty()) hash = std::rotl(hash ^ (Take<uint8_t>(bytes) * kPrime5), 11) * kPrime1;

  hash = (hash ^ (hash >> 33)) * kPrime2;
  hash = (hash ^ (hash >> 29)) * kPrime3;
  return hash ^ (hash >> 32);
}

uint64_t FileChecksum(std::span<const std::byte> file) {
  const size_t field = ChecksumOffset(file);
  return Xxh64(file.subspan(field + sizeof(uint64_t)), Xxh64(file.first(field), 0));
}

void Seal(std::span<std::byte> file) {
  const uint64_t checksum = FileChecksum(file);
  std::memcpy(&file[ChecksumOffset(file)], &checksum, sizeof(checksum));
}

}  // namespace tare::format
