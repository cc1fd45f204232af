#include "calib/model/hardening.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/where.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "calib/sim/gpu/transfer.h"
#include "calib/sim/tensors.h"

namespace tare {
namespace {

constexpr int64_t kRounds = 100;

int64_t RoundAt(int64_t steps_done, int64_t total_steps) {
  return steps_done * kRounds / total_steps;
}

// The last go slowly: they are the farthest from a code, and have the fewest others to lean on.
double FixedShare(int64_t round) {
  constexpr int64_t kFirst = 10;
  constexpr int64_t kLast = 90;
  const double left = static_cast<double>(kLast - round) / (kLast - kFirst);
  return 1 - std::pow(std::clamp(left, 0.0, 1.0), 3);
}

}  // namespace

Hardening::Hardening(std::span<const AffineParams> grids, int64_t depth, at::Device device) {
  std::vector<float> ends;
  for (const auto end : {&AffineParams::min, &AffineParams::max}) {
    for (const AffineParams& grid : grids)
      ends.push_back(static_cast<float>(grid.*end - grid.zero_point));
  }
  bounds_ = gpu::Upload(sim::ToTensor(ends), device).view({2, -1, 1}).repeat({1, 1, depth});
}

bool Hardening::IsOver(int64_t steps_done, int64_t total_steps) {
  return FixedShare(RoundAt(steps_done, total_steps)) == 1;
}

void Hardening::Update(const at::Tensor& weights, int64_t steps_done, int64_t total_steps) {
  const at::NoGradGuard no_gradients;
  weights.clamp_(bounds_[0], bounds_[1]);
  const int64_t round = RoundAt(steps_done, total_steps);
  const auto count = static_cast<int64_t>(FixedShare(round) * static_cast<double>(weights.numel()));
  if (count == 0 || round == RoundAt(steps_done - 1, total_steps)) return;
  const at::Tensor codes = weights.round();
  const at::Tensor distances = weights.sub(codes).abs_();
  const at::Tensor fixed = distances.le(std::get<0>(distances.flatten().kthvalue(count)));
  bounds_.copy_(at::where(fixed, codes, bounds_));
  weights.clamp_(bounds_[0], bounds_[1]);
}

}  // namespace tare
