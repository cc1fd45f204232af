// Sound files as data.
#include <sndfile.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <string>
#include <vector>

#include "tests/end_to_end/training_fixture.h"

namespace tare {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

void WriteSound(const std::filesystem::path& path, const std::vector<int16_t>& samples,
                int rate = 16000, int channels = 1, int format = SF_FORMAT_WAV | SF_FORMAT_PCM_16) {
  std::filesystem::create_directories(path.parent_path());
  SF_INFO info{.samplerate = rate, .channels = channels, .format = format};
  SNDFILE* file = sf_open(path.c_str(), SFM_WRITE, &info);
  ASSERT_NE(file, nullptr);
  sf_write_short(file, samples.data(), std::ssize(samples));
  sf_close(file);
}

std::vector<int16_t> Tone(int rate, int count, double loudness = 10000) {
  std::vector<int16_t> samples(count);
  for (int i = 0; i < count; ++i)
    samples[i] = static_cast<int16_t>(loudness * std::sin(2 * std::numbers::pi * 440 * i / rate));
  return samples;
}

class SoundTest : public TrainTest {
 protected:
  SoundTest() { TakeInputsOf({1, 4}); }

  // The model gives its input back.
  void TakeInputsOf(const Shape& shape) {
    model_ = TestModel()
                 .Input("x", shape)
                 .Floats("zero", {}, {0})
                 .Node("Add", {"x", "zero"}, "y")
                 .Output("y")
                 .Write();
  }

  Arguments RunCommand(const std::filesystem::path& data, Arguments more = {}) const {
    more.insert(more.begin(), {"run", model_, "--data", data, "-o", outputs_, "--sample-rate",
                               "16000", "--full-scale", "32768"});
    return more;
  }

  Array Frames(const std::filesystem::path& data, const Arguments& more = {}) const {
    TareJson(RunCommand(data, more));
    return ReadNpzArray(outputs_, "y");
  }

  const std::filesystem::path wav_ = folder_ / "sound.wav";
};

TEST_F(SoundTest, FramesOverlapAndAreSilentOutsideTheSound) {
  WriteSound(wav_, {1, 2, 3, 4, 5, 6, -32768});
  EXPECT_THAT(Frames(wav_).values, ElementsAre(1, 2, 3, 4, 5, 6, -32768, 0));
  const Array frames = Frames(wav_, {"--hop", "3"});
  EXPECT_THAT(frames.shape, ElementsAre(3, 4));
  EXPECT_THAT(frames.values, ElementsAre(0, 1, 2, 3, 3, 4, 5, 6, 6, -32768, 0, 0));
}

TEST_F(SoundTest, EveryLosslessFormGivesTheSameSamples) {
  const std::vector<int16_t> samples{100, -200, 300, -400};
  WriteSound(folder_ / "all/a.FLAC", samples, 16000, 1, SF_FORMAT_FLAC | SF_FORMAT_PCM_16);
  WriteSound(folder_ / "all/b.wav", samples, 16000, 1, SF_FORMAT_WAVEX | SF_FORMAT_PCM_24);
  WriteSound(folder_ / "all/c.wav", {0, 200, -200, -200, 600, 0, -300, -500}, 16000, 2);
  WriteBytes(folder_ / "all/notes.txt", "no sound");
  const Array frames = Frames(folder_ / "all");
  ASSERT_THAT(frames.shape, ElementsAre(3, 4));
  for (int64_t i = 0; i < 3; ++i)
    EXPECT_THAT(frames.Entry(i).values, ElementsAre(100, -200, 300, -400)) << i;
}

TEST_F(SoundTest, AnotherRateIsAnErrorUnlessItIsResampled) {
  TakeInputsOf({1, Dim::Named("samples")});
  WriteSound(wav_, Tone(44100, 4410), 44100);
  EXPECT_THAT(
      Refusal(RunCommand(wav_)),
      HasSubstr(
          "sound.wav: its sample rate is 44100 Hz, but the model takes 16000 Hz; pass --resample"));
  EXPECT_THAT(Tare(RunCommand(wav_, {"--resample"})).err,
              HasSubstr("44100 Hz is resampled to 16000 Hz"));
  const std::vector<float> found = ReadNpzArray(outputs_, "y").values;
  const std::vector<int16_t> wanted = Tone(16000, 1600);
  ASSERT_EQ(found.size(), wanted.size());
  // The filter rings at both ends.
  for (size_t i = 200; i < 1400; ++i) EXPECT_NEAR(found[i], wanted[i], 3) << i;
}

TEST_F(SoundTest, SaysWhatIsWrongWithAFileOrItsFraming) {
  WriteSound(wav_, Tone(16000, 100));
  EXPECT_THAT(Refusal({"run", model_, "--data", wav_, "-o", outputs_}),
              HasSubstr("with --sample-rate"));
  EXPECT_THAT(Refusal(RunCommand(wav_, {"--frame", "5"})), HasSubstr("cannot take frames of 5"));
  EXPECT_THAT(Refusal(RunCommand(wav_, {"--hop", "5"})), HasSubstr("--hop from 1 to --frame"));
  WriteBytes(wav_, "RIFF, but no more");
  EXPECT_THAT(Refusal(RunCommand(wav_)), HasSubstr("sound.wav: it cannot be read as WAV"));
  const std::filesystem::path flac = folder_ / "cut.flac";
  WriteSound(flac, Tone(16000, 50000), 16000, 1, SF_FORMAT_FLAC | SF_FORMAT_PCM_16);
  std::filesystem::resize_file(flac, std::filesystem::file_size(flac) / 2);
  EXPECT_THAT(Refusal(RunCommand(flac)), HasSubstr("cut.flac: it is damaged"));
  TakeInputsOf({1, 80, 30});
  EXPECT_THAT(Refusal(RunCommand(flac)), HasSubstr("if it takes a spectrogram"));
}

TEST_F(SoundTest, TheExampleFindsTheLoudPartOnEachCpu) {
  // As Silero's: the probability follows a level, which falls to a tenth in each silent frame.
  model_ = TestModel()
               .Input("input", {1, 576})
               .Input("state", {1, 1})
               .Integers("sr", {})
               .Floats("ones", {576, 1}, std::vector<float>(576, 0.1f))
               .Floats("tenth", {}, {0.1f})
               .Floats("half", {}, {0.5f})
               .Node("Abs", {"input"}, "size")
               .Node("MatMul", {"size", "ones"}, "level")
               .Node("Mul", {"state", "tenth"}, "kept")
               .Node("Add", {"kept", "level"}, "stateN")
               .Node("Sub", {"stateN", "half"}, "logit")
               .Node("Sigmoid", {"logit"}, "output")
               .Output("output")
               .Output("stateN")
               .Write();
  std::vector<int16_t> samples(512 * 25);
  std::ranges::copy(Tone(16000, 512 * 10), samples.begin() + 512 * 5);
  WriteSound(wav_, samples);
  Array frames{{25, 1, 576}};
  for (int at = -64; at + 576 <= std::ssize(samples); at += 512) {
    for (int i = at; i < at + 576; ++i) frames.values.push_back(i < 0 ? 0 : samples[i] / 32768.0f);
  }
  WriteNpz(data_, {{"input", frames}, {"sr", {{25}, std::vector<float>(25, 16000)}, "<i8"}});
  TareJson(Command("calibrate", {"--state", "stateN=state"}));
  // The level is 12 at frame 14, and then 2.5 with the overlap, and 0.25.
  const std::string printed = "0.16 s: speech\n0.51 s: silence\n";
  const std::string program = "tests/examples/programs/voice_activity-";
  EXPECT_EQ(Start((program + "x86_64").c_str(), {quantized_, wav_}).out, printed);
  EXPECT_EQ(Start(std::getenv("QEMU_AARCH64"), {program + "aarch64", quantized_, wav_}).out,
            printed);
  EXPECT_EQ(Start(std::getenv("QEMU_ARM"), {program + "armv7", quantized_, wav_}).out, printed);
}

TEST_F(SoundTest, AFileKeepsItsFramingAndEachSoundIsAStream) {
  model_ = TestModel()
               .Input("x", {1, 2})
               .Input("total", {1, 2})
               .Node("Add", {"x", "total"}, "y")
               .Output("y")
               .Write();
  WriteSound(folder_ / "sounds/1.wav", {1, 2, 3});
  WriteSound(folder_ / "sounds/2.wav", {10, 20, 30});
  TareJson({"calibrate", model_, "--data", folder_ / "sounds", "--state", "y=total",
            "--sample-rate", "16000", "--hop", "1", "--full-scale", "32768", "-o", quantized_});
  EXPECT_EQ(TareJson({"inspect", quantized_})["inputs"][0]["framing"],
            "16000 Hz, frames of 2 samples every 1, full scale 32768");
  TareJson({"run", quantized_, "--data", folder_ / "sounds", "-o", outputs_});
  const Array y = ReadNpzArray(outputs_, "y");
  EXPECT_THAT(y.shape, ElementsAre(2, 3, 1, 2));
  EXPECT_THAT(y.values, ElementsAre(0, 1, 1, 3, 3, 6, 0, 10, 10, 30, 30, 60));
}

}  // namespace
}  // namespace tare
