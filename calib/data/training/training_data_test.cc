#include "calib/data/training/training_data.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "tests/support/results.h"
#include "tests/support/test_files.h"

namespace tare {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using LossKind = TrainingRecipe::Loss;

const Dim kBatch = Dim::Named("batch");

// Every value of sample i is i + `offset`.
Array Numbered(std::vector<int64_t> shape, float offset = 0) {
  const int64_t size = ElementCount(ToShape(shape)).factor() / shape[0];
  Array array{std::move(shape)};
  for (int64_t i = 0; i < array.shape[0]; ++i) array.values.resize((i + 1) * size, i + offset);
  return array;
}

template <typename T = float>
std::vector<float> Flat(const at::Tensor& tensor) {
  return {tensor.data_ptr<T>(), tensor.data_ptr<T>() + tensor.numel()};
}

// The inputs of all batches, one after the other.
std::vector<float> Epoch(Batches& batches, int64_t epoch) {
  std::vector<float> values;
  for (int64_t i = 0; i < batches.count(); ++i) {
    std::ranges::copy(Flat(Must(batches.Get(epoch, i)).inputs[0]), std::back_inserter(values));
  }
  return values;
}

class TrainingDataTest : public testing::Test {
 protected:
  TrainingDataTest() {
    SetModel({kBatch, 1}, {kBatch, 100});
    recipe_.training = {.adaptive = false, .batch_size = 8};
  }

  // Only the ports matter here.
  void SetModel(const Shape& input, const Shape& output) {
    graph_ = {};
    graph_.AddInput("x", input);
    AddOutput("y", output);
  }
  void AddOutput(const std::string& name, const Shape& shape) {
    graph_.outputs.push_back({name, static_cast<ValueId>(graph_.values.size())});
    graph_.values.push_back({name, shape});
  }

  Result<TrainingData> Open(int64_t window_bytes = 1 << 20) {
    feeders_.push_back(std::make_unique<Feeder>(Must(Feeder::Open(graph_, path_, {}))));
    return OpenTrainingData(*feeders_.back(), path_, graph_, recipe_, window_bytes);
  }
  Result<TrainingData> OpenArrays(const std::vector<NamedArray>& arrays) {
    path_ = MakeTestFolder() / "data.npz";
    WriteNpz(path_, arrays, /*compressed=*/true);
    return Open();
  }
  std::string FingerprintOf(const std::vector<NamedArray>& arrays) {
    return Must(Must(OpenArrays(arrays)).training->Fingerprint());
  }

  Graph graph_;
  Recipe recipe_;
  std::filesystem::path path_;
  std::vector<std::unique_ptr<Feeder>> feeders_;
};

TEST_F(TrainingDataTest, HoldsOutAShareWithinLimits) {
  const struct {
    const char* why;
    int64_t samples;
    double share;
    int64_t want;
  } cases[] = {
      {"the share", 200, 0.05, 10},
      {"at least one", 2, 0.05, 1},
      {"at most 1000", 3000, 0.5, 1000},
      {"one is left to train on", 3, 0.9, 2},
  };
  for (const auto& c : cases) {
    recipe_.training.held_out = c.share;
    const TrainingData data = Must(OpenArrays({{"x", Numbered({c.samples, 1})}}));
    EXPECT_EQ(data.held_out_samples, c.want) << c.why;
    EXPECT_EQ(data.training_samples.size(), c.samples - c.want) << c.why;
  }
  EXPECT_THAT(ErrorOf(OpenArrays({{"x", Numbered({1, 1})}})),
              HasSubstr("data.npz: there is only 1 sample, but training needs at least 2"));
}

TEST_F(TrainingDataTest, FewSamplesAreVariedButNeverTheHeldOutOnes) {
  recipe_.training.adaptive = true;
  const TrainingData data = Must(OpenArrays({{"x", Numbered({240, 1})}}));
  const auto is_whole = [](float value) { return value == std::round(value); };
  EXPECT_EQ(data.held_out_samples, 32);
  EXPECT_TRUE(std::ranges::all_of(Epoch(*data.held_out, 0), is_whole));
  EXPECT_FALSE(std::ranges::all_of(Epoch(*data.training, 0), is_whole));
  EXPECT_FALSE(Must(OpenArrays({{"x", Numbered({5000, 1})}})).is_augmented);

  recipe_.training.loss = LossKind::kMse;
  EXPECT_FALSE(Must(Open()).is_augmented);
  recipe_.training.augment = true;
  EXPECT_THAT(ErrorOf(Open()), HasSubstr("needs the loss distill"));
}

TEST_F(TrainingDataTest, EachEpochIsANewOrderOfAllThatIsNotHeldOut) {
  const TrainingData data = Must(OpenArrays({{"x", Numbered({100, 1})}}));
  EXPECT_EQ(data.training->count(), 12);
  EXPECT_THAT(Must(data.training->Get(0, 0)).inputs[0].sizes(), ElementsAre(8, 1, 1));
  EXPECT_THAT(ErrorOf(data.training->Get(0, 12)), HasSubstr("there is no batch 12"));
  const std::vector<float> held_out = Epoch(*data.held_out, 0);
  std::set<std::vector<float>> orders;
  for (int64_t epoch = 0; epoch < 3; ++epoch) {
    std::vector<float> all = Epoch(*data.training, epoch);
    orders.insert(all);
    all.insert(all.end(), held_out.begin(), held_out.end());
    EXPECT_THAT(all, testing::UnorderedElementsAreArray(Numbered({100, 1}).values));
    EXPECT_EQ(Epoch(*data.held_out, epoch), held_out);
  }
  EXPECT_EQ(orders.size(), 3);
  recipe_.seed = uint64_t{1} << 40;
  EXPECT_NE(Epoch(*Must(Open()).held_out, 0), held_out);
}

TEST_F(TrainingDataTest, ABatchDependsOnNeitherTheWindowNorEarlierCalls) {
  SetModel({kBatch, 1, 4, 4}, {kBatch, 2});
  recipe_.training.crop = 2;
  recipe_.training.flip = true;
  Array images{{50, 1, 4, 4}, std::vector<float>(800)};
  std::iota(images.values.begin(), images.values.end(), 0);
  const TrainingData whole = Must(OpenArrays({{"x", images}}));
  // Less than a batch, and 20 samples, which is two batches and a half.
  for (const int64_t window_bytes : {1, 20 * 64}) {
    const TrainingData streamed = Must(Open(window_bytes));
    for (const int64_t step : {9, 0, 1, 2, 5, 11, 6, 0}) {
      EXPECT_EQ(Flat(Must(streamed.training->Get(step / 6, step % 6)).inputs[0]),
                Flat(Must(whole.training->Get(step / 6, step % 6)).inputs[0]))
          << step;
    }
  }
  const auto is_moved = [](const std::vector<float>& values) {
    for (size_t i = 0; i < values.size(); ++i) {
      if (static_cast<size_t>(values[i]) % 16 != i % 16) return true;
    }
    return false;
  };
  EXPECT_TRUE(is_moved(Epoch(*whole.training, 0)));
  EXPECT_FALSE(is_moved(Epoch(*whole.held_out, 0)));
}

TEST_F(TrainingDataTest, LabelsAndTargetsFollowTheirSamplesIntoAFixedBatch) {
  SetModel({4, 1}, {4, 100});
  recipe_.training.batch_size = 9;
  const std::vector<NamedArray> arrays = {
      {"x", Numbered({15, 1})}, {"labels", Numbered({15}), "<i8"}, {"y", Numbered({15, 100}, 0.5)}};

  recipe_.training.loss = LossKind::kCrossEntropy;
  // 14 samples in batches of two calls leave 6, and 2 repeats.
  const TensorBatch labelled = Must(Must(OpenArrays(arrays)).training->Get(0, 1));
  const std::vector<float> samples = Flat(labelled.inputs[0]);
  ASSERT_THAT(labelled.inputs[0].sizes(), ElementsAre(2, 4, 1));
  EXPECT_EQ(std::ranges::count(samples, samples[5]), 3);
  EXPECT_EQ(Flat<int64_t>(labelled.labels), samples);
  EXPECT_THAT(labelled.targets, IsEmpty());

  recipe_.training.loss = LossKind::kMse;
  const TensorBatch targeted = Must(Must(Open()).training->Get(0, 1));
  ASSERT_THAT(targeted.targets.at(0).sizes(), ElementsAre(2, 4, 100));
  for (int i = 0; i < 8; ++i) EXPECT_EQ(Flat(targeted.targets[0])[i * 100], samples[i] + 0.5);
  EXPECT_FALSE(targeted.labels.defined());
}

TEST_F(TrainingDataTest, OnlyCrossEntropyMindsTheLabels) {
  Array labels = Numbered({10});
  labels.values[7] = 0.5;
  const TrainingData distilled = Must(OpenArrays({{"x", Numbered({10, 1})}, {"labels", labels}}));
  EXPECT_EQ(Epoch(*distilled.training, 0).size() + Epoch(*distilled.held_out, 0).size(), 10);

  recipe_.training.loss = LossKind::kCrossEntropy;
  EXPECT_THAT(ErrorOf(Open()), HasSubstr("sample 7 of array 'labels'"));
  EXPECT_THAT(ErrorOf(OpenArrays({{"x", Numbered({10, 1})}})), HasSubstr("the data has no labels"));
  EXPECT_THAT(ErrorOf(OpenArrays({{"x", Numbered({10, 1})}, {"labels", Numbered({10}, 91)}})),
              HasSubstr("sample 9 has label 100, but the model scores 100 classes"));
  SetModel({kBatch, 1}, {kBatch, 100, 4});
  EXPECT_THAT(ErrorOf(Open()), HasSubstr("but this one gives 'y' [batch, 100, 4]"));
}

TEST_F(TrainingDataTest, TargetsAreFoundByNameAlone) {
  SetModel({kBatch, 1}, {kBatch, 1});
  recipe_.training.loss = LossKind::kMse;
  // The input's array would fit the output.
  const TrainingData data = Must(OpenArrays({{"x", Numbered({10, 1})}}));
  EXPECT_THAT(Must(data.training->Get(0, 0)).targets, IsEmpty());
  EXPECT_THAT(data.notes, ElementsAre(HasSubstr("the float model's outputs are used")));
}

TEST_F(TrainingDataTest, TargetsSetTheSizesThatTheGraphDerives) {
  SetModel({kBatch, 1}, {kBatch, Dim(2, {"(height+1)/2"})});
  recipe_.training.loss = LossKind::kMse;
  const TrainingData data = Must(OpenArrays({{"x", Numbered({10, 1})}, {"y", Numbered({10, 6})}}));
  EXPECT_THAT(Must(data.training->Get(0, 0)).targets.at(0).sizes(), ElementsAre(8, 1, 6));
}

TEST_F(TrainingDataTest, RefusesTargetsThatDoNotFit) {
  recipe_.training.loss = LossKind::kMse;
  const auto error = [&](const std::vector<int64_t>& shape) {
    return ErrorOf(OpenArrays({{"x", Numbered({10, 1})}, {"y", Numbered(shape)}}));
  };
  EXPECT_THAT(error({9, 100}), HasSubstr("10 samples but 9 targets in array 'y'"));
  EXPECT_THAT(error({10, 99}), HasSubstr("output 'y' is [1, 100] and needs an array of shape"));
  AddOutput("z", {kBatch, 1});
  EXPECT_THAT(error({10, 100}), HasSubstr("none for output 'z'"));
  SetModel({kBatch, 1}, {3, 100});
  EXPECT_THAT(error({10, 100}),
              HasSubstr("a target of shape [1, 100], but the output is [3, 100]"));
}

TEST_F(TrainingDataTest, NamesTheSampleThatIsNotFinite) {
  recipe_.training.loss = LossKind::kMse;
  for (const size_t broken : {0, 1}) {
    std::vector<NamedArray> arrays = {{"x", Numbered({4, 1})}, {"y", Numbered({4, 100})}};
    arrays[broken].array.values.back() = NAN;
    const TrainingData data = Must(OpenArrays(arrays));
    const std::string want =
        fmt::format("sample 3 of array '{}': it holds NaN", arrays[broken].name);
    // Twice, since a failed read must not leave a window behind.
    for (int i = 0; i < 2; ++i) {
      EXPECT_THAT(ErrorOf(data.training->Get(0, 0)) + ErrorOf(data.held_out->Get(0, 0)),
                  HasSubstr(want));
    }
    EXPECT_THAT(ErrorOf(data.training->Fingerprint()), HasSubstr(want));
  }
}

TEST_F(TrainingDataTest, TheFingerprintCoversWhatTheLossReadsAndNoMore) {
  const std::vector<NamedArray> arrays = {
      {"x", Numbered({4, 1})}, {"labels", Numbered({4})}, {"y", Numbered({4, 100})}};
  for (const LossKind loss : {LossKind::kDistill, LossKind::kCrossEntropy, LossKind::kMse}) {
    recipe_.training.loss = loss;
    const bool reads[] = {true, loss == LossKind::kCrossEntropy, loss == LossKind::kMse};
    for (size_t i = 0; i < arrays.size(); ++i) {
      std::vector<NamedArray> changed = arrays;
      changed[i].array.values.back() = 0;
      EXPECT_EQ(FingerprintOf(changed) != FingerprintOf(arrays), reads[i]) << arrays[i].name;
    }
  }
  const std::string plain = FingerprintOf(arrays);
  graph_.inputs[0].preprocessing = Preprocessing();
  EXPECT_NE(FingerprintOf(arrays), plain);
}

TEST_F(TrainingDataTest, ReadsAnImageFolder) {
  SetModel({kBatch, 1, 2, 2}, {kBatch, 3});
  graph_.inputs[0].preprocessing = Preprocessing{.divisor = 1};
  path_ = MakeTestFolder();
  // The grey level of an image is its class.
  for (uint8_t i = 0; i < 9; ++i) {
    WritePng(path_ / std::to_string(i % 3) / fmt::format("{}.png", i), 2, 2,
             std::vector<uint8_t>(4, i % 3));
  }
  recipe_.training.loss = LossKind::kCrossEntropy;
  const TensorBatch batch = Must(Must(Open()).training->Get(0, 0));
  ASSERT_THAT(batch.inputs[0].sizes(), ElementsAre(8, 1, 1, 2, 2));
  for (int i = 0; i < 8; ++i) {
    EXPECT_EQ(Flat(batch.inputs[0])[i * 4], Flat<int64_t>(batch.labels)[i]);
  }
  recipe_.training.loss = LossKind::kMse;
  EXPECT_THAT(Must(Open()).notes, ElementsAre(HasSubstr("the float model's outputs are used")));
}

}  // namespace
}  // namespace tare
