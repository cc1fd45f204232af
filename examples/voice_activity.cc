// Prints when someone speaks in a WAV file of one channel and 16 bits.
//
//   ./bazelw run //examples:voice_activity -- "$PWD/silero.tare" "$PWD/speech.wav"
//
// The model is Silero VAD with its state tied, as in docs/guides/streaming-audio.md.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tare/tare_cc.h"

namespace {

constexpr int64_t kSampleRate = 16000;
// Each frame has so many new samples, after the last few of the frame before.
constexpr int64_t kHop = 512;

[[noreturn]] void Fail(const std::string& message) {
  std::fprintf(stderr, "voice_activity: %s\n", message.c_str());
  std::exit(EXIT_FAILURE);
}

void Check(const tare::Status& status) {
  if (!status.ok()) Fail(status.message());
}

template <typename T>
T Check(tare::Result<T> result) {
  Check(result.status());
  return *std::move(result);
}

// Zeros past the end of the file. All CPUs that Tare supports are little-endian, as WAV is.
template <typename T>
T Read(std::istream& file) {
  T value{};
  file.read(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

// Goes to the start of that chunk's contents, and returns their size.
uint32_t FindChunk(std::istream& file, std::string_view name) {
  file.seekg(12);
  while (true) {
    const auto found = Read<std::array<char, 4>>(file);
    const auto size = Read<uint32_t>(file);
    if (!file) Fail("the sound is no WAV file, or cannot be read");
    if (std::string_view(found.data(), found.size()) == name) return size;
    file.ignore(size + size % 2);
  }
}

// Goes to the first sample, and returns their number.
int64_t OpenSamples(std::istream& file) {
  FindChunk(file, "fmt ");
  const auto format = Read<std::array<uint16_t, 8>>(file);
  if (format[1] != 1 || format[2] != kSampleRate || format[7] != 16)
    Fail("the sound must have one channel, 16000 Hz and 16 bits");
  return FindChunk(file, "data") / 2;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) Fail("usage: voice_activity MODEL.tare SOUND.wav");
  tare::Context context = Check(tare::Context::Create(Check(tare::Model::LoadFile(argv[1]))));
  std::vector<float> frame(context.input(0)->element_count);
  if (context.state_bytes() == 0 || frame.size() < kHop)
    Fail("the model must be calibrated with --state, on frames of 512 samples or more");
  Check(context.SetInput("sr", std::array{kSampleRate}));

  std::ifstream sound(argv[2], std::ios::binary);
  const int64_t samples = OpenSamples(sound);
  bool was_speech = false;
  for (int64_t at = 0; at < samples && sound; at += kHop) {
    std::copy(frame.begin() + kHop, frame.end(), frame.begin());
    std::generate(frame.end() - kHop, frame.end(), [&, next = at]() mutable {
      return next++ < samples ? static_cast<float>(Read<int16_t>(sound)) / 32768 : 0;
    });
    // The context carries the state from run to run.
    std::array<float, 1> probability{};
    Check(context.SetInput("input", frame));
    Check(context.Run());
    Check(context.GetOutput("output", probability));
    const bool is_speech = probability[0] > 0.5f;
    if (is_speech != std::exchange(was_speech, is_speech))
      std::printf("%.2f s: %s\n", static_cast<double>(at) / kSampleRate,
                  is_speech ? "speech" : "silence");
  }
}
