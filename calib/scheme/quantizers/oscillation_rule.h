// When a weight that keeps flipping between two codes is fixed. It is constexpr, so that CUDA
// kernels can call it too.
#ifndef TARE_CALIB_SCHEME_QUANTIZERS_OSCILLATION_RULE_H_
#define TARE_CALIB_SCHEME_QUANTIZERS_OSCILLATION_RULE_H_

#include <cmath>
#include <cstdint>

#include "sdk/arith/affine.h"

namespace tare {

struct OscillationCriterion {
  // Of the share of recent steps in which a weight turned back.
  float limit = 1.0f;
  // Of the newest step, in the running means.
  float weight = 0.0f;
};

// One weight's history, which starts as zeros. Checkpoints hold it as floats in this order.
struct Track {
  float code;
  float mean_code;
  float last_move;
  float turn_rate;
  float is_frozen;
  float has_started;
};

// Returns whether the weight is frozen, which is then at `track.code`.
constexpr bool Follow(Track& track, float code, const OscillationCriterion& criterion) {
  if (track.is_frozen != 0) return true;
  if (track.has_started == 0) track.code = track.mean_code = code;
  track.has_started = 1;
  const float move = code - track.code;
  const float turned = move * track.last_move < 0 ? 1 : 0;
  if (move != 0) track.last_move = move;
  track.code = code;
  track.mean_code += criterion.weight * (code - track.mean_code);
  track.turn_rate += criterion.weight * (turned - track.turn_rate);
  if (track.turn_rate <= criterion.limit) return false;
  track.code = std::nearbyint(track.mean_code);
  track.is_frozen = 1;
  return true;
}

// Puts a frozen weight back on its code. `gain` is what its batch norm multiplies it by.
constexpr void HoldIfOscillating(float& master, Track& track, float gain, const AffineParams& grid,
                                 const OscillationCriterion& criterion) {
  if (gain != 0 && Follow(track, static_cast<float>(Quantize(master * gain, grid)), criterion)) {
    master = Dequantize(static_cast<int32_t>(track.code), grid) / gain;
  }
}

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_QUANTIZERS_OSCILLATION_RULE_H_
