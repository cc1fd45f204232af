#include "calib/data/sound/sound_file.h"

#include <fmt/format.h>
#include <sndfile.h>
#include <soxr.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numeric>
#include <span>

namespace tare {
namespace {

struct OpenSound {
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file;
  SoundInfo info;
};

Result<OpenSound> OpenSoundFile(const std::filesystem::path& path) {
  // Over four hours at 16 kHz.
  constexpr int64_t kMostSamples = int64_t{1} << 28;
  SF_INFO info{};
  OpenSound sound{{sf_open(path.c_str(), SFM_READ, &info), sf_close}};
  if (sound.file == nullptr) {
    return InvalidArgument(fmt::format("it cannot be read as {} ({}); convert it to WAV",
                                       kSoundFormats, sf_strerror(nullptr)));
  }
  if (info.frames < 1) return InvalidArgument("it holds no sound; remove it");
  if (info.frames > kMostSamples) {
    return Unsupported(fmt::format(
        "it has over {} samples, or does not say how many; save it again, in shorter files",
        kMostSamples));
  }
  sound.info = {info.samplerate, info.channels, info.frames};
  return sound;
}

Result<std::vector<float>> ReadMono(const OpenSound& sound) {
  constexpr int64_t kBlock = 1 << 14;
  const auto [rate, channels, samples] = sound.info;
  std::vector<float> block(kBlock * channels);
  std::vector<float> mono;
  while (const int64_t count = sf_readf_float(sound.file.get(), block.data(), kBlock)) {
    for (int64_t i = 0; i < count; ++i) {
      const auto all = std::span(block).subspan(i * channels, channels);
      mono.push_back(std::accumulate(all.begin(), all.end(), 0.0f) / static_cast<float>(channels));
      if (std::isfinite(mono.back())) continue;
      return InvalidArgument(
          fmt::format("sample {} is NaN or infinite; repair or remove the file", mono.size() - 1));
    }
  }
  if (std::ssize(mono) == samples) return mono;
  return InvalidArgument(
      fmt::format("it is damaged: it has {} of its {} samples; copy it again, or remove it",
                  mono.size(), samples));
}

}  // namespace

bool HasSoundExtension(const std::filesystem::path& path) {
  constexpr std::array kExtensions{".aif", ".aiff", ".flac", ".mp3", ".ogg", ".opus", ".wav"};
  const std::string extension = path.extension().string();
  return std::ranges::any_of(
      kExtensions, [&](const char* known) { return strcasecmp(extension.c_str(), known) == 0; });
}

Result<SoundInfo> ReadSoundInfo(const std::filesystem::path& path) {
  TARE_ASSIGN_OR_RETURN(const OpenSound sound, OpenSoundFile(path));
  return sound.info;
}

Result<std::vector<float>> DecodeSound(const std::filesystem::path& path, int32_t sample_rate) {
  TARE_ASSIGN_OR_RETURN(const OpenSound sound, OpenSoundFile(path));
  TARE_ASSIGN_OR_RETURN(std::vector<float> mono, ReadMono(sound));
  if (sound.info.sample_rate == sample_rate) return mono;
  std::vector<float> resampled(sound.info.SamplesAt(sample_rate));
  const soxr_error_t error = soxr_oneshot(sound.info.sample_rate, sample_rate, /*num_channels=*/1,
                                          mono.data(), mono.size(), nullptr, resampled.data(),
                                          resampled.size(), nullptr, nullptr, nullptr, nullptr);
  if (error == nullptr) return resampled;
  return InvalidArgument(fmt::format("it cannot be resampled: {}", error));
}

}  // namespace tare
