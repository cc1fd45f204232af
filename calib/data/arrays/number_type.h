#ifndef TARE_CALIB_DATA_ARRAYS_NUMBER_TYPE_H_
#define TARE_CALIB_DATA_ARRAYS_NUMBER_TYPE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "sdk/base/errors.h"

namespace tare {

// How the elements of an array are stored.
struct NumberType {
  size_t size = 0;
  // The byte order is not this machine's.
  bool swapped = false;
  bool is_uint8 = false;
  // Casts `values.size()` elements.
  void (*cast)(const char* bytes, bool swapped, std::span<float> values) = nullptr;
  // The same without rounding. False if an element is no integer that int64 holds.
  bool (*cast_exactly)(const char* bytes, bool swapped, std::span<int64_t> integers) = nullptr;
};

// From NumPy's notation, such as "<f4". An error says what the array holds instead.
Result<NumberType> ParseNumberType(std::string_view text);

// Whether it is a whole number that a float holds exactly, with its neighbours.
bool IsInteger(float x);

}  // namespace tare

#endif  // TARE_CALIB_DATA_ARRAYS_NUMBER_TYPE_H_
