#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "calib/data/streams/clips.h"
#include "calib/data/streams/state_recorder.h"
#include "tests/support/results.h"
#include "tests/support/test_files.h"

namespace tare {
namespace {

// Each step's input is its index, and the state is the sum of those before it in its stream.
class StateRecorderTest : public testing::Test {
 protected:
  StateRecorder Make(StateRecorder::Start start, int64_t most_bytes) {
    const auto read = [](int64_t sample) -> Result<std::vector<Array>> {
      return std::vector<Array>{{{1}, {static_cast<float>(sample)}}, {{1}, {0}}};
    };
    const auto step = [this](std::span<const Array> inputs) -> Result<std::vector<Array>> {
      ++steps_;
      return std::vector<Array>{{{1}, {inputs[0].values[0] + inputs[1].values[0]}}};
    };
    return {layout_, {{.input = 1, .output = 0}}, read, step, start, most_bytes};
  }

  const DataLayout layout_{.samples = 300, .stream_starts = {0, 1, 100}};
  int64_t steps_ = 0;
};

TEST_F(StateRecorderTest, GivesTheSameStatesInAnyOrderWithLittleMemory) {
  StateRecorder recorder = Make(StateRecorder::Start::kWithEachStream, /*most_bytes=*/4000);
  std::vector<int64_t> samples(300);
  std::iota(samples.begin(), samples.end(), 0);
  std::ranges::shuffle(samples, std::mt19937(0));
  const std::vector<float> states = Must(recorder.Read(samples))[1].values;
  for (size_t i = 0; i < samples.size(); ++i) {
    const int64_t first = samples[i] < 100 ? std::min<int64_t>(samples[i], 1) : 100;
    EXPECT_EQ(states[i], (samples[i] - first) * (first + samples[i] - 1) / 2) << samples[i];
  }
}

TEST_F(StateRecorderTest, RunsEachStepOnce) {
  StateRecorder recorder = Make(StateRecorder::Start::kWithEachStream, /*most_bytes=*/1 << 20);
  for (int pass = 0; pass < 2; ++pass) Must(recorder.Read(std::vector<int64_t>{110, 111, 150}));
  EXPECT_EQ(steps_, 51);
}

TEST_F(StateRecorderTest, ASlowModelStartsEachClipFromTheGivenState) {
  const Batch batch{{5, 6, 9}, {{{3}, {5, 6, 9}}, {{3}, {1000, 2000, 3000}}}};
  EXPECT_THAT(Must(Make(StateRecorder::Start::kWithEachClip, 1 << 20).Rerun(batch))[1].values,
              testing::ElementsAre(1000, 1005, 3000));
}

TEST(ClipsTest, HoldsOutRunsOfStepsFromAllOverTheData) {
  const DataLayout layout{.samples = 8000, .stream_starts = {0, 3000}};
  std::vector<int64_t> samples(8000);
  std::iota(samples.begin(), samples.end(), 0);
  const std::vector<int64_t> chosen = ChooseClips(layout, samples, 1024, /*seed=*/0);
  EXPECT_NEAR(chosen.size(), 1024, 64);
  EXPECT_LE(CutIntoClips(layout, chosen, INT64_MAX).size(), 16);
  EXPECT_LT(chosen.front(), 1000);
  EXPECT_GT(chosen.back(), 7000);
  EXPECT_EQ(CutIntoClips(layout, samples, INT64_MAX).size(), 2) << "no clip spans two streams";
}

TEST(StreamArraysTest, ReadsStreamsInFortranOrder) {
  const std::filesystem::path path = MakeTestFolder() / "streams.npy";
  // Entry (stream, step, i) is 100 stream + 10 step + i, and the first axis runs fastest.
  std::string bytes = NpyBytes({{2, 3, 2}, {0, 100, 10, 110, 20, 120, 1, 101, 11, 111, 21, 121}});
  WriteBytes(path, bytes.replace(bytes.find("False"), 5, "True "));
  const auto data =
      Must(OpenDataset(path, std::vector<DataInput>{{"x", {2}}}, {.has_streams = true}));
  EXPECT_THAT(data->layout().stream_starts, testing::ElementsAre(0, 3));
  EXPECT_THAT(Must(data->ReadInputs(std::vector<int64_t>{1, 2, 3}))[0].values,
              testing::ElementsAre(10, 11, 20, 21, 100, 101));
}

}  // namespace
}  // namespace tare
