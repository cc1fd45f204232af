#ifndef TARE_CALIB_DATA_ARRAYS_NPY_H_
#define TARE_CALIB_DATA_ARRAYS_NPY_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "calib/data/arrays/byte_source.h"
#include "calib/data/arrays/stored_array.h"
#include "sdk/base/errors.h"

namespace tare {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// What an array is taken to hold. For one sample, it gets another axis 0, of size 1.
enum class Holding : uint8_t { kSamples, kOneSample };

// Reads the header, of version 1, 2 or 3.
Result<StoredArray> OpenNpy(std::unique_ptr<ByteSource> source,
                            Holding holding = Holding::kSamples);

// All that precedes the values. Its length does not depend on `shape[0]`, so it
// can be rewritten when the array has grown.
std::string FormatNpyHeader(std::string_view type, std::span<const int64_t> shape);

}  // namespace tare

#endif  // TARE_CALIB_DATA_ARRAYS_NPY_H_
