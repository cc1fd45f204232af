#ifndef TARE_CALIB_DATA_ARRAYS_STORED_ARRAY_H_
#define TARE_CALIB_DATA_ARRAYS_STORED_ARRAY_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "calib/data/arrays/byte_source.h"
#include "calib/data/arrays/number_type.h"
#include "sdk/base/errors.h"

namespace tare {

// What a file says about an array in it.
struct ArrayHeader {
  NumberType type;
  std::vector<int64_t> shape;
  bool fortran_order = false;
  int64_t data_offset = 0;
};

// An array on disk, read one entry of axis 0 at a time.
class StoredArray {
 public:
  // Checks that the source is long enough.
  static Result<StoredArray> Create(ArrayHeader header, std::unique_ptr<ByteSource> source);

  const std::vector<int64_t>& shape() const { return header_.shape; }
  int64_t sample_size() const { return sample_size_; }
  bool holds_uint8() const { return header_.type.is_uint8; }

  // Makes the first two axes one, so that each sample is a step of a stream.
  Status MergeStreams();

  // Writes sample_size() values in row-major order.
  Status Read(int64_t sample, std::span<float> values);
  // The sample that was read last, without rounding. False if it has a number that int64 cannot
  // hold.
  bool GetIntegers(std::span<int64_t> integers) const {
    return header_.type.cast_exactly(bytes_.data(), header_.type.swapped, integers);
  }

 private:
  StoredArray() = default;

  // Fills `bytes_`, in row-major order.
  Status FetchFortranOrder(int64_t sample);

  ArrayHeader header_;
  std::unique_ptr<ByteSource> source_;
  int64_t sample_size_ = 0;
  // Of the file, after MergeStreams.
  int64_t streams_ = 1;
  std::vector<char> bytes_;
  // Fortran order spreads a sample over the whole file, so one pass fetches a
  // run of samples.
  std::vector<char> window_;
  int64_t window_first_ = 0;
  int64_t window_count_ = 0;
};

// An array of a data file, or why it cannot be read. That matters only if it is needed.
struct ArrayEntry {
  // Empty if the file has no names.
  std::string name;
  Result<StoredArray> array;
};

struct ArrayFile {
  std::vector<ArrayEntry> entries;
  std::vector<std::string> notes;
};

}  // namespace tare

#endif  // TARE_CALIB_DATA_ARRAYS_STORED_ARRAY_H_
