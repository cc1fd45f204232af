#ifndef TARE_CALIB_DATA_SOUND_SOUND_FILE_H_
#define TARE_CALIB_DATA_SOUND_SOUND_FILE_H_

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "sdk/base/errors.h"

namespace tare {

// For messages.
inline constexpr std::string_view kSoundFormats = "WAV, FLAC, Ogg, MP3 or AIFF";

// Whether the name ends like one of those, in any letter case.
bool HasSoundExtension(const std::filesystem::path& path);

struct SoundInfo {
  int32_t sample_rate = 0;
  int32_t channels = 0;
  // Of each channel.
  int64_t samples = 0;

  int64_t SamplesAt(int32_t rate) const { return (samples * rate + sample_rate / 2) / sample_rate; }
};

Result<SoundInfo> ReadSoundInfo(const std::filesystem::path& path);

// The mean of its channels, from -1 to 1: SamplesAt(sample_rate) of them.
Result<std::vector<float>> DecodeSound(const std::filesystem::path& path, int32_t sample_rate);

}  // namespace tare

#endif  // TARE_CALIB_DATA_SOUND_SOUND_FILE_H_
