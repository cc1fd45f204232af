#include "calib/data/arrays/number_type.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

namespace tare {
namespace {

struct Bool {
  uint8_t bits;
  explicit operator float() const { return bits != 0 ? 1.0f : 0.0f; }
};

struct Half {
  uint16_t bits;
  explicit operator float() const {
    const uint32_t magnitude = bits & 0x7fffU;
    float value = magnitude == 0x7c00 ? INFINITY : NAN;
    // In a float's fields the number is off by the difference of the two biases.
    if (magnitude < 0x7c00) value = std::bit_cast<float>(magnitude << 13) * 0x1p112f;
    return bits == magnitude ? value : -value;
  }
};

template <typename T>
T ElementAt(const char* bytes, bool swapped, size_t index) {
  std::array<char, sizeof(T)> element{};
  std::memcpy(element.data(), bytes + index * sizeof(T), sizeof(T));
  if (swapped) std::ranges::reverse(element);
  return std::bit_cast<T>(element);
}

template <typename T>
void CastToFloats(const char* bytes, bool swapped, std::span<float> values) {
  // Each call below has a constant order of bytes, and so a loop that vectorizes.
  const auto cast = [&](auto swaps) {
#pragma omp simd
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<float>(ElementAt<T>(bytes, swaps, i));
  };
  swapped ? cast(std::true_type()) : cast(std::false_type());
}

template <typename T>
bool CastExactly(const char* bytes, bool swapped, std::span<int64_t> integers) {
  for (size_t i = 0; i < integers.size(); ++i) {
    const auto number = static_cast<std::conditional_t<std::is_arithmetic_v<T>, T, float>>(
        ElementAt<T>(bytes, swapped, i));
    if constexpr (std::is_integral_v<T>) {
      if (!std::in_range<int64_t>(number)) return false;
    } else if (!(std::abs(number) < 0x1p63) || number != std::trunc(number)) {
      return false;
    }
    integers[i] = static_cast<int64_t>(+number);
  }
  return true;
}

struct KnownType {
  char kind;
  NumberType type;
};

template <typename T>
constexpr KnownType Known(char kind) {
  return {kind,
          {.size = sizeof(T),
           .is_uint8 = std::is_same_v<T, uint8_t>,
           .cast = CastToFloats<T>,
           .cast_exactly = CastExactly<T>}};
}

constexpr std::array kKnownTypes = {
    Known<Bool>('b'),        Known<int8_t>('i'),  Known<int16_t>('i'),  Known<int32_t>('i'),
    Known<int64_t>('i'),     Known<uint8_t>('u'), Known<uint16_t>('u'), Known<uint32_t>('u'),
    Known<uint64_t>('u'),    Known<Half>('f'),    Known<float>('f'),    Known<double>('f'),
    Known<long double>('f'),
};

}  // namespace

bool IsInteger(float x) { return std::abs(x) < 0x1p24f && x == std::trunc(x); }

Result<NumberType> ParseNumberType(std::string_view text) {
  const char foreign = std::endian::native == std::endian::little ? '>' : '<';
  const std::string_view code = text.substr(std::min(text.size(), text.find_first_not_of("<>|=")));
  for (const KnownType& known : kKnownTypes) {
    if (code != fmt::format("{}{}", known.kind, known.type.size)) continue;
    NumberType type = known.type;
    type.swapped = text.starts_with(foreign);
    return type;
  }
  if (code.starts_with('O')) {
    return Unsupported(
        "it holds pickled Python objects, which are never loaded; save numbers of one shape, as "
        "numpy.stack(samples) gives");
  }
  std::string_view what = "elements";
  if (code.starts_with('U') || code.starts_with('S')) what = "text";
  if (code.starts_with('c')) what = "complex numbers";
  return Unsupported(
      fmt::format("it holds {} of type '{}'; save real numbers, such as float32", what, text));
}

}  // namespace tare
