#include "calib/data/arrays/stored_array.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "calib/data/dataset.h"
#include "models/graph/shape.h"

namespace tare {
namespace {

constexpr int64_t kMaxSampleSize = int64_t{1} << 28;
constexpr int64_t kWindowBytes = 16 << 20;

}  // namespace

Result<StoredArray> StoredArray::Create(ArrayHeader header, std::unique_ptr<ByteSource> source) {
  if (header.shape.empty()) return InvalidArgument("it is one number, with no axis of samples");
  const Shape shape = ToShape(header.shape);
  const int64_t size = (ElementCount(shape) * static_cast<int64_t>(header.type.size)).factor();
  // A sample may be empty, as a key-value cache is at first.
  if (header.shape[0] == 0)
    return InvalidArgument(fmt::format("it is empty: its shape is {}", ToString(shape)));
  if (size > source->max_size() - header.data_offset) {
    return At(fmt::format("shape {} needs {} bytes", ToString(shape), size), Truncated());
  }
  if (header.shape[0] > kMaxSamples) {
    return Unsupported(fmt::format("its {} samples exceed the limit of {}; save fewer",
                                   header.shape[0], kMaxSamples));
  }
  StoredArray array;
  array.sample_size_ = ElementCount(std::span(shape).subspan(1)).factor();
  if (array.sample_size_ > kMaxSampleSize) {
    return Unsupported(fmt::format("a sample of shape {} exceeds the limit of {} values",
                                   ToString(std::span(shape).subspan(1)), kMaxSampleSize));
  }
  array.header_ = std::move(header);
  array.source_ = std::move(source);
  return array;
}

Status StoredArray::MergeStreams() {
  ArrayHeader merged = header_;
  const int64_t streams = merged.shape[0];
  merged.shape.erase(merged.shape.begin());
  merged.shape[0] = (Dim(streams) * merged.shape[0]).factor();
  TARE_ASSIGN_OR_RETURN(*this, Create(std::move(merged), std::move(source_)));
  streams_ = streams;
  return {};
}

Status StoredArray::Read(int64_t sample, std::span<float> values) {
  if (sample_size_ == 0) return {};
  bytes_.resize(sample_size_ * header_.type.size);
  const int64_t steps = header_.shape[0] / streams_;
  TARE_RETURN_IF_ERROR(
      header_.fortran_order
          ? FetchFortranOrder(sample % steps * streams_ + sample / steps)
          : source_->Read(header_.data_offset + sample * std::ssize(bytes_), bytes_));
  header_.type.cast(bytes_.data(), header_.type.swapped, values);
  return {};
}

Status StoredArray::FetchFortranOrder(int64_t sample) {
  const std::vector<int64_t>& sizes = header_.shape;
  const auto width = static_cast<int64_t>(header_.type.size);
  if (sample < window_first_ || sample >= window_first_ + window_count_) {
    const int64_t capacity = std::max<int64_t>(1, kWindowBytes / std::ssize(bytes_));
    window_first_ = sample / capacity * capacity;
    window_count_ = 0;
    const int64_t count = std::min(capacity, sizes[0] - window_first_);
    window_.resize(count * bytes_.size());
    for (int64_t column = 0; column < sample_size_; ++column) {
      TARE_RETURN_IF_ERROR(
          source_->Read(header_.data_offset + (column * sizes[0] + window_first_) * width,
                        std::span(window_).subspan(column * count * width, count * width)));
    }
    window_count_ = count;
  }
  for (int64_t column = 0; column < sample_size_; ++column) {
    // The file counts columns with axis 1 fastest; the result has it slowest.
    int64_t position = 0;
    int64_t rest = column;
    for (size_t axis = 1; axis < sizes.size(); ++axis) {
      position = position * sizes[axis] + rest % sizes[axis];
      rest /= sizes[axis];
    }
    std::copy_n(&window_[(column * window_count_ + sample - window_first_) * width], width,
                &bytes_[position * width]);
  }
  return {};
}

}  // namespace tare
