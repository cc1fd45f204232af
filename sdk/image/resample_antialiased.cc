#include <algorithm>
#include <cstdlib>
#include <vector>

#include "sdk/image/resample.h"

namespace tare {
namespace {

constexpr int kWeightBits = 22;
constexpr int32_t kHalf = 1 << (kWeightBits - 1);

// For each kept pixel of an axis, a run of source pixels and their weights.
struct Filter {
  struct Run {
    size_t first;
    size_t count;
    size_t first_weight;
  };
  std::vector<Run> runs;
  std::vector<int32_t> weights;
};

// Positions count in 1 / (2 * scaled) source pixels, which makes all centres whole.
Filter MakeFilter(int64_t size, const AxisScaling& axis) {
  const int64_t scaled = axis.scaled;
  const int64_t reach = 2 * std::max(size, scaled);
  Filter filter;
  for (int64_t i = axis.first; i < axis.first + axis.count; ++i) {
    const int64_t centre = (2 * i + 1) * size;
    const int64_t begin = std::max<int64_t>(0, (centre - reach + scaled) / (2 * scaled));
    const int64_t end = std::min(size, (centre + reach + scaled - 1) / (2 * scaled));
    const auto height = [&](int64_t j) { return reach - std::abs((2 * j + 1) * scaled - centre); };
    int64_t total = 0;
    for (int64_t j = begin; j < end; ++j) total += height(j);
    filter.runs.push_back(
        {static_cast<size_t>(begin), static_cast<size_t>(end - begin), filter.weights.size()});
    for (int64_t j = begin; j < end; ++j) {
      filter.weights.push_back(
          static_cast<int32_t>(((height(j) << kWeightBits) + total / 2) / total));
    }
  }
  return filter;
}

// Rounded weights may sum to a little over one.
uint8_t ToByte(int32_t sum) { return static_cast<uint8_t>(std::min(sum >> kWeightBits, 255)); }

template <size_t kChannels>
void FilterRow(const uint8_t* row, const Filter& filter, uint8_t* out) {
  for (const Filter::Run& run : filter.runs) {
    const uint8_t* source = row + run.first * kChannels;
    const int32_t* weights = &filter.weights[run.first_weight];
    int32_t sums[kChannels];
    std::fill_n(sums, kChannels, kHalf);
    for (size_t tap = 0; tap < run.count; ++tap) {
      for (size_t c = 0; c < kChannels; ++c) sums[c] += source[tap * kChannels + c] * weights[tap];
    }
    for (const int32_t sum : sums) *out++ = ToByte(sum);
  }
}

}  // namespace

void ResampleAntialiased(const ImageView& image, const AxisScaling& x, const AxisScaling& y,
                         uint8_t* pixels, size_t stride) {
  const size_t channels = image.channels;
  const size_t row_size = x.count * channels;
  const Filter down = MakeFilter(image.height, y);
  const size_t top = down.runs.front().first;
  const size_t height = down.runs.back().first + down.runs.back().count - top;

  const uint8_t* rows = image.pixels + top * image.stride;
  size_t row_stride = image.stride;
  std::vector<uint8_t> scaled_rows;
  if (x.scaled == image.width) {
    rows += x.first * channels;
  } else {
    const Filter across = MakeFilter(image.width, x);
    const auto filter_row = channels == 1 ? FilterRow<1> : FilterRow<3>;
    scaled_rows.resize(height * row_size);
    for (size_t row = 0; row < height; ++row) {
      filter_row(rows + row * row_stride, across, &scaled_rows[row * row_size]);
    }
    rows = scaled_rows.data();
    row_stride = row_size;
  }

  std::vector<int32_t> buffer(row_size);
  int32_t* sums = buffer.data();
  for (size_t row = 0; row < down.runs.size(); ++row) {
    const Filter::Run& run = down.runs[row];
    const uint8_t* source = rows + (run.first - top) * row_stride;
    uint8_t* out = pixels + row * stride;
    if (run.count == 1) {
      std::copy_n(source, row_size, out);
      continue;
    }
    std::fill_n(sums, row_size, kHalf);
    for (size_t tap = 0; tap < run.count; ++tap) {
      const int32_t weight = down.weights[run.first_weight + tap];
      for (size_t i = 0; i < row_size; ++i) sums[i] += source[tap * row_stride + i] * weight;
    }
    std::transform(sums, sums + row_size, out, ToByte);
  }
}

}  // namespace tare
