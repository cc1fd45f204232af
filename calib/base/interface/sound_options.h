// Public; include tare_host.h.
#ifndef TARE_CALIB_BASE_INTERFACE_SOUND_OPTIONS_H_
#define TARE_CALIB_BASE_INTERFACE_SOUND_OPTIONS_H_

#include <cstdint>
#include <optional>

namespace tare {

// How sound files become a model's input, as the command line's flags say it. Empty means not
// given.
struct SoundOptions {
  // The model's, in Hz.
  std::optional<int32_t> sample_rate;
  // The samples in each input. By default, as many as its shape says, or else a whole file.
  std::optional<int32_t> frame;
  // The new samples in each frame. By default, all.
  std::optional<int32_t> hop;
  // The value of the loudest sample: 1 by default, or 32768 for a model of 16-bit samples.
  std::optional<float> full_scale;
  // Files at another rate are resampled. Otherwise they are an error.
  bool resample = false;

  bool states_framing() const { return sample_rate || frame || hop || full_scale; }
};

}  // namespace tare

#endif  // TARE_CALIB_BASE_INTERFACE_SOUND_OPTIONS_H_
