// The host API's commands, beside the tool that is built on them.
#include <ATen/ops/ones.h>

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/end_to_end/program.h"
#include "tests/host/fixture.h"
#include "tests/support/onnx_model.h"

namespace tare {
namespace {

class ApiCommandsTest : public HostTest {
 protected:
  ApiCommandsTest() {
    Array images{{0, 3, 6, 6}};
    Array labels;
    for (const TensorBatch& batch : training_.batches) {
      images.shape[0] += batch.inputs[0].size(0);
      for (const float x : Values(batch.inputs[0])) images.values.push_back(x);
      for (const float x : Values(batch.labels.to(at::kFloat))) labels.values.push_back(x);
    }
    labels.shape = {images.shape[0]};
    WriteNpz(data_, {{"image", images}, {"labels", labels, "<i8"}});
    options_ = {.model = {network_}, .data = {data_}, .output = folder_ / "api.tare"};
  }

  // The bytes that the tool writes for these words.
  std::string FromTool(Arguments words, const char* output = "tool.tare") {
    words.insert(words.end(), {"-o", folder_ / output});
    if (words[0] != "export") words.insert(words.end(), {"--threads", "1", "--device", "cpu"});
    printed_ = TareJson(words);
    return ReadBytes(folder_ / output);
  }

  const std::filesystem::path network_ = WriteSmallNetwork();
  const std::filesystem::path data_ = folder_ / "data.npz";
  CallOptions call_{.threads = 1, .device = DeviceChoice::kCpu};
  QuantizeOptions options_;
  Json printed_;
};

TEST_F(ApiCommandsTest, CalibrationGivesTheToolsBytesInEveryWay) {
  for (int64_t i = 0; i < 12; ++i) {
    const int64_t length = i == 0 ? 3 : 6;
    Array ids{{1, length}};
    for (int64_t at = 0; at < length; ++at)
      ids.values.push_back(static_cast<float>((5 * i + at) % 11));
    WriteNpz(folder_ / "texts" / (std::to_string(i) + ".npz"),
             {{"input_ids", ids, "<i8"},
              {"attention_mask", {ids.shape, std::vector<float>(length, 1)}, "<i8"}});
  }
  // The first draws its samples.
  for (const auto& [model, data, recipe] :
       {std::tuple{network_, data_, "weights.bits = 4\ncalibration.samples = 50"},
        {TestData("gpt.onnx"), TestData("gpt_inputs.npz"), ""},
        {TestData("gpt.onnx"), folder_ / "texts", ""},
        {TestData("gpt.onnx"), {}, "extends = 'dynamic'"}}) {
    SCOPED_TRACE(recipe);
    WriteBytes(folder_ / "recipe.toml", recipe);
    Arguments words{"calibrate", model, "--recipe", folder_ / "recipe.toml"};
    if (!data.empty()) words.insert(words.end(), {"--data", data});
    const std::string wanted = FromTool(words);

    const QuantizationOutcome outcome = Must(Calibrate(
        {.model = {model}, .data = {data}, .output = options_.output, .recipe = {.text = recipe}},
        {}, call_));
    EXPECT_TRUE(ReadBytes(options_.output) == wanted);
    EXPECT_EQ(Json::parse(ToJson(outcome)).at("outputs"), printed_.at("outputs"));

    PreparedModel prepared =
        Must(PreparedModel::Prepare(Must(FloatModel::Load(model)), {.recipe_text = recipe}));
    if (!data.empty()) Must(prepared.Calibrate({.path = data}));
    EXPECT_TRUE(BytesOf(prepared) == wanted);
  }
}

TEST_F(ApiCommandsTest, AProgramsBatchesGiveTheBytesOfTheSameSamplesInAFile) {
  const std::string wanted =
      FromTool({"calibrate", network_, "--data", data_, "--batch-size", "16"});
  const auto from_file = Must(float_model_.OpenData({.path = data_, .batch_size = 16}));
  EXPECT_TRUE(Must(from_file->Get(0, 5)).labels.equal(training_.batches[5].labels));
  EXPECT_THAT(ErrorOf(from_file->Get(0, 12)), testing::HasSubstr("there are 12 batches"));
  for (Batches* batches : {static_cast<Batches*>(&training_), from_file.get()}) {
    PreparedModel model = Prepare("");
    Must(model.Calibrate(*batches));
    EXPECT_TRUE(BytesOf(model) == wanted);
  }
}

TEST_F(ApiCommandsTest, AProgramsFirstBatchGivesTheDefaultSizes) {
  const auto flat =
      TestModel().Input("x", {1, Dim::Named("n")}).Node("Relu", {"x"}, "y").Output("y").Write();
  training_.batches = {{{at::ones({2, 3})}}, {{at::ones({2, 5})}}};
  PreparedModel model = Must(PreparedModel::Prepare(Must(FloatModel::Load(flat))));
  Must(model.Calibrate(training_));
  Must(model.Save(options_.output));
  EXPECT_EQ(Must(Inspect({options_.output})).dimensions.at("n"), 3);
}

TEST_F(ApiCommandsTest, AFixedBatchIsFilledUpWithItsLabels) {
  const auto fixed = TestModel().Input("x", {4, 1}).Node("Relu", {"x"}, "y").Output("y").Write();
  WriteNpz(data_, {{"x", {{3, 1}, {7, 8, 9}}}, {"labels", {{3}, {2, 0, 1}}, "<i8"}});
  const TensorBatch batch = Must(Must(Must(FloatModel::Load(fixed)).OpenData({data_}))->Get(0, 0));
  EXPECT_THAT(Values(batch.inputs[0]), testing::ElementsAre(7, 8, 9, 9));
  EXPECT_THAT(Values(batch.labels.to(at::kFloat)), testing::ElementsAre(2, 0, 1, 1));
}

TEST_F(ApiCommandsTest, TrainingGivesTheToolsBytesAlsoAfterAStop) {
  const std::string wanted =
      FromTool({"train", network_, "--data", data_, "--weight-bits", "3", "--epochs", "2"});
  options_.recipe = {.weight_bits = 3, .epochs = 2};
  const auto stop = [](const TrainingProgress& progress) { return progress.steps < 2; };
  const TrainingOutcome stopped = Must(Train(options_, {.on_step = stop}, call_)).training.value();
  EXPECT_TRUE(stopped.report.stopped);
  EXPECT_FALSE(exists(options_.output));
  Must(Train(options_, {.resume = true}, call_));
  EXPECT_TRUE(ReadBytes(options_.output) == wanted);
  EXPECT_FALSE(exists(stopped.checkpoint));
}

TEST_F(ApiCommandsTest, TheSearchAndTheReportAreTheTools) {
  options_.recipe.samples = 32;
  const int64_t bytes = Must(Calibrate(options_, {}, call_)).after.bytes - 100;
  const std::string wanted = FromTool({"calibrate", network_, "--data", data_, "--samples", "32",
                                       "--max-size", std::to_string(bytes)});
  options_.report = folder_ / "report.html";
  const QuantizationOutcome outcome = Must(Calibrate(options_, {.max_size = bytes}, call_));
  EXPECT_LE(outcome.after.bytes, bytes);
  EXPECT_TRUE(ReadBytes(options_.output) == wanted);
  EXPECT_EQ(ReadBytes(outcome.search.value().recipe), ReadBytes(folder_ / "tool.tare.toml"));
  EXPECT_THAT(ReadBytes(options_.report),
              testing::HasSubstr(outcome.report.value().explanation.layers.at(0).name));
}

TEST_F(ApiCommandsTest, TheOtherCommandsAgreeWithCalibrationAndTheTool) {
  const QuantizationOutcome made = Must(Calibrate(options_, {}, call_));
  const ModelSource model{options_.output};
  EXPECT_EQ(Must(Evaluate({model, {data_}}, call_)).top1, made.assessment.top1.value());
  EXPECT_EQ(Must(Inspect(model)).bytes, made.after.bytes);
  EXPECT_EQ(Must(Bench({.model = model, .seconds = 0})).instruction_set, made.instruction_set);

  const ValidateOutcome validated =
      Must(Validate({.model = model, .data = {data_}, .samples = 3, .targets = {"x86_64:sse4"}}));
  EXPECT_TRUE(validated.verdicts.at(0).passed());
  EXPECT_EQ(validated.verdicts[0].values, 3 * made.assessment.classes);

  Must(Export(model, folder_ / "api.onnx"));
  EXPECT_TRUE(ReadBytes(folder_ / "api.onnx") == FromTool({"export", model.path}, "tool.onnx"));
  Must(tare::Run({model, {data_}}, folder_ / "api.npz", call_));
  FromTool({"run", model.path, "--data", data_}, "tool.npz");
  EXPECT_EQ(ReadNpzArray(folder_ / "api.npz", "logits").values,
            ReadNpzArray(folder_ / "tool.npz", "logits").values);
}

TEST_F(ApiCommandsTest, CallbacksGetWhatTheToolWouldPrint) {
  std::vector<std::pair<MessageKind, std::string>> messages;
  std::map<std::string, std::pair<int64_t, int64_t>> ended;
  call_.callbacks = {
      [&](MessageKind kind, std::string_view text) { messages.emplace_back(kind, text); },
      [&](const Progress& progress) {
        if (progress.ended) ended[std::string(progress.activity)] = {progress.done, progress.total};
      }};
  options_.recipe = {.samples = 40, .epochs = 1};
  options_.data.classes = folder_ / "classes.txt";
  WriteBytes(options_.data.classes, "a\nb\n");
  testing::internal::CaptureStderr();
  Must(Train(options_, {}, call_));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  using testing::Contains, testing::HasSubstr, testing::Pair;
  EXPECT_THAT(messages, Contains(Pair(MessageKind::kNote, HasSubstr("--classes is not used"))));
  EXPECT_THAT(messages, Contains(Pair(MessageKind::kInfo, HasSubstr("epoch 1/1: loss"))));
  EXPECT_THAT(ended, Contains(Pair("calibrating", Pair(40, 40))));
}

// The command line's parser refuses these before the API sees them.
TEST_F(ApiCommandsTest, BadOptionsAreExplained) {
  using testing::HasSubstr;
  Must(Calibrate(options_, {}, call_));
  const ModelSource model{options_.output};
  EXPECT_THAT(ErrorOf(Evaluate({model})), HasSubstr("no data is named"));
  EXPECT_THAT(ErrorOf(Validate({.model = model, .targets = {}})), HasSubstr("no target is named"));
  EXPECT_THAT(ErrorOf(Validate({.model = model, .data = {data_}, .samples = 0})),
              HasSubstr("`samples` is 0"));
  EXPECT_THAT(ErrorOf(Inspect({.path = network_, .dimensions = {{"batch", 0}}})),
              HasSubstr("'batch' is set to 0"));
  EXPECT_THAT(ErrorOf(Calibrate(options_, {}, {.threads = -1})), HasSubstr("`threads` is -1"));
  EXPECT_THAT(ErrorOf(Calibrate(options_, {.max_drop = -1})), HasSubstr("0 or more"));
  EXPECT_THAT(ErrorOf(Train({.model = {network_}})), HasSubstr("--data is required"));
  EXPECT_THAT(ErrorOf(Train(options_, {.most_steps_per_epoch = 0}, call_)),
              HasSubstr("0 batches to train on"));
  EXPECT_THAT(ErrorOf(RunWorkers(0, {})), HasSubstr("at least 1"));
  options_.recipe.loss = "hinge";
  EXPECT_THAT(ErrorOf(Train(options_)), HasSubstr("'hinge' is not a loss; use one of"));
}

}  // namespace
}  // namespace tare
