#include "calib/scheme/observers/histogram.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "calib/scheme/observers/saved_state.h"
#include "sdk/arith/wide_vectors.h"

namespace tare {
namespace {

// Zeros take turns at these, which follow the bins. In one, each would wait for the last.
constexpr int32_t kZeroCounters = 32;
using Tally = std::array<uint32_t, kHistogramBins + kZeroCounters>;

// Finding the bins vectorizes; counting cannot.
void Count(std::span<const float> values, float bin_width, Tally& tally) {
  constexpr size_t kPerCacheLine = 16;
  const float bins_per_unit = 1 / bin_width;
  std::array<int32_t, 256> bins{};
  while (!values.empty()) {
    const auto count = static_cast<int32_t>(std::min(bins.size(), values.size()));
    for (int32_t i = 0; i < count; ++i) {
      const float position = values[i] * bins_per_unit;
      const auto truncated = static_cast<int32_t>(position);
      const int32_t bin =
          kZeroBin + truncated - static_cast<int32_t>(position < static_cast<float>(truncated));
      const int32_t if_zero = -static_cast<int32_t>(values[i] == 0);
      bins[i] = bin + (if_zero & (kHistogramBins - kZeroBin + i % kZeroCounters));
    }
    // Later values come from memory while these are counted.
    for (size_t i = 2 * bins.size(); i < std::min(3 * bins.size(), values.size());
         i += kPerCacheLine) {
      __builtin_prefetch(&values[i]);
    }
#pragma GCC unroll 8
    for (int32_t i = 0; i < count; ++i) ++tally[bins[i]];
    values = values.subspan(count);
  }
}

// Only the bins between the extremes can have a count.
void AddBins(const Range& extremes, float bin_width, const auto* from, uint64_t* to) {
  const auto bin_of = [&](double x) {
    return kZeroBin + static_cast<int32_t>(std::floor(x / bin_width));
  };
  WithWideVectors([=, first = bin_of(extremes.min), last = bin_of(extremes.max)] {
    for (int32_t bin = first; bin <= last; ++bin) to[bin] += from[bin];
  });
}

}  // namespace

Histogram::Histogram(const Range& extremes, std::span<const uint64_t> counts, uint64_t zeros)
    : counts_(counts.begin(), counts.end()),
      zeros_(zeros),
      bin_width_(BinWidthFor(extremes.min, extremes.max)),
      extremes_(extremes) {}

void Histogram::Cover(const Range& extremes) {
  const bool is_empty = extremes_.min == 0 && extremes_.max == 0;
  extremes_.Include(extremes);
  const float before = std::exchange(bin_width_, BinWidthFor(extremes_.min, extremes_.max));
  const int doublings = std::ilogb(bin_width_) - std::ilogb(before);
  if (doublings == 0 || is_empty) return;

  const int shift = std::min(doublings, 31);
  std::vector<uint64_t> merged(kBins);
  for (int32_t bin = 0; bin < kBins; ++bin) {
    merged[kZeroBin + ((bin - kZeroBin) >> shift)] += counts_[bin];
  }
  counts_ = std::move(merged);
}

void Histogram::Add(std::span<const float> values, const Range& extremes) {
  Cover(extremes);

  // So few that 32 bits count them.
  constexpr size_t kRun = size_t{1} << 30;
  for (size_t first = 0; first < values.size(); first += kRun) {
    Tally tally{};
    const auto run = values.subspan(first, std::min(kRun, values.size() - first));
    WithWideVectors([=, width = bin_width_, &tally] { Count(run, width, tally); });
    AddBins(extremes, bin_width_, tally.data(), counts_.data());
    zeros_ += std::reduce(tally.begin() + kBins, tally.end());
  }
}

void Histogram::Add(Histogram other) {
  Cover(other.extremes_);
  other.Cover(extremes_);
  AddBins(extremes_, bin_width_, other.counts_.data(), counts_.data());
  zeros_ += other.zeros_;
}

std::vector<double> Histogram::Save() const {
  std::vector<double> state{extremes_.min, extremes_.max, static_cast<double>(zeros_)};
  state.insert(state.end(), counts_.begin(), counts_.end());
  return state;
}

std::optional<Histogram> Histogram::Restore(std::span<const double> state) {
  if (state.size() != 3 + kBins || !IsRange(state[0], state[1]) ||
      !std::ranges::all_of(state.subspan(2), IsCount)) {
    return std::nullopt;
  }
  Histogram histogram;
  histogram.Cover({static_cast<float>(state[0]), static_cast<float>(state[1])});
  histogram.zeros_ = static_cast<uint64_t>(state[2]);
  for (int32_t bin = 0; bin < kBins; ++bin) {
    const double count = state[3 + bin];
    const bool outside =
        histogram.LowerEdge(bin + 1) < state[0] || histogram.LowerEdge(bin) > state[1];
    if (outside && count > 0) return std::nullopt;
    histogram.counts_[bin] = static_cast<uint64_t>(count);
  }
  return histogram;
}

}  // namespace tare
