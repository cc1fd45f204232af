// Seeded inputs for the passes, chosen so that a wrong kernel shows.
#ifndef TARE_CALIB_SIM_GPU_CUDA_CHECK_INPUTS_H_
#define TARE_CALIB_SIM_GPU_CUDA_CHECK_INPUTS_H_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include "calib/sim/gpu/cuda/check/cases.h"
#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Whole numbers from -most to most, times `unit`.
template <typename T>
std::vector<T> Random(int64_t count, int32_t most, T unit = 1) {
  std::minstd_rand random(most);
  // Drawing all of a large tensor would take most of the check's time.
  constexpr int64_t kPeriod = 1'000'003;
  std::vector<T> values(count);
  for (int64_t i = 0; i < count; ++i) {
    values[i] =
        i >= kPeriod
            ? values[i - kPeriod]
            : static_cast<T>((static_cast<int32_t>(random() % (2 * most + 1)) - most) * unit);
  }
  return values;
}

// With ties, values beyond the grids, and one of each kind that hardware treats specially.
inline std::vector<float> Reals(int64_t count) {
  std::vector<float> reals = Random(count, 700, 1.0f / 32);
  size_t at = 7;
  for (const float special : {-0.0f, -1e-40f, 3e38f, kInfinity, -kInfinity, std::nanf("")}) {
    if (at < reals.size()) reals[at] = special;
    at += 9;
  }
  return reals;
}

// Their products and sums round, so another order or a fused multiply-add shows.
template <typename Gradient = float>
std::vector<Gradient> Gradients(int64_t count) {
  std::vector<Gradient> gradients;
  gradients.reserve(count);
  for (const float x : Random(count, 10007, 1e-4f)) gradients.push_back(static_cast<Gradient>(x));
  return gradients;
}

inline constexpr AffineParams kGrids[] = {{0.1f, -3}, {0.125f, 0, -127, 127}, {1.7f, 1, -8, 7}};

inline std::vector<AffineParams> Grids(int64_t count) {
  std::vector<AffineParams> grids(count);
  for (int64_t i = 0; i < count; ++i) grids[i] = kGrids[i % 3];
  return grids;
}

inline std::vector<float> Multipliers(int64_t count) {
  std::vector<float> multipliers = Random(count, 50, 1e-4f);
  for (float& multiplier : multipliers) multiplier += 0.0078125f;
  return multipliers;
}

// Images with at most as many pixels as the shape has rows, and its columns as their channels.
inline Sliding ImagesOf(Shape shape, int32_t stride, int32_t size = 3) {
  const auto side = static_cast<int32_t>(std::clamp(std::sqrt(shape.rows), 1.0, 56.0));
  const WindowAxis axis{
      .size = size, .stride = stride, .pad_before = size / 2, .pad_after = size / 2};
  return {static_cast<int32_t>(shape.rows / side / side),
          side,
          side,
          static_cast<int32_t>(std::max<int64_t>(shape.columns, 1)),
          {axis, axis}};
}

inline int64_t CountOf(const Sliding& input) {
  return int64_t{input.images} * input.height * input.width * input.channels;
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_CHECK_INPUTS_H_
