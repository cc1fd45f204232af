// The models, with the outputs of ONNX Runtime, come from make_transformer_testdata.py.

#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <iterator>
#include <sstream>

#include "tests/end_to_end/program.h"
#include "tests/support/onnx_model.h"

namespace tare {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr int64_t kVocabulary = 50;

class TransformerTest : public ProgramTest {
 protected:
  TransformerTest() { setenv("TARE_KIT", "tools/cross/kit", /*overwrite=*/1); }

  fs::path RecipeOf(const std::string& text) {
    WriteBytes(folder_ / "recipe.toml", text);
    return folder_ / "recipe.toml";
  }

  Array Logits(const fs::path& model, const std::vector<NamedArray>& inputs) {
    WriteNpz(data_, inputs);
    TareJson({"run", model, "--data", data_, "-o", outputs_});
    return ReadNpzArray(outputs_, "logits");
  }

  const fs::path gpt_ = TestData("gpt.onnx");
  const fs::path text_ = TestData("gpt_inputs.npz");
};

class ExportedTest : public TransformerTest, public testing::WithParamInterface<std::string> {
 protected:
  void ExpectReferenceOutputs(const fs::path& model, double share) {
    const Json answer = TareJson({"run", model, "--data", inputs_, "-o", outputs_});
    for (const Json& output : answer.at("outputs")) {
      const std::string name = output.at("name");
      const Array wanted = ReadNpzArray(TestData(GetParam() + "_outputs.npz"), name);
      EXPECT_TRUE(IsNear(ReadNpzArray(outputs_, name), wanted, share)) << name;
    }
  }

  void ExpectQuantized() {
    ExpectReferenceOutputs(quantized_, 0.03);
    const Json inspected = TareJson({"inspect", quantized_});
    for (const Json& layer : inspected.at("layers")) {
      const bool has_weights = layer["op"] == "fully_connected" || layer["op"] == "embedding";
      if (has_weights) {
        EXPECT_EQ(layer.at("weight_bits"), 8) << layer["name"];
      }
    }
    const Json report = TareJson({"validate", quantized_, "--data", inputs_, "--samples=2"});
    EXPECT_EQ(report.at("targets").size(), 12);
    EXPECT_EQ(report.at("exact"), true);
  }

  const fs::path model_ = TestData(GetParam() + ".onnx");
  const fs::path inputs_ = TestData(GetParam() + "_inputs.npz");
};

TEST_P(ExportedTest, FloatMatchesTheReference) { ExpectReferenceOutputs(model_, 1e-5); }

TEST_P(ExportedTest, DynamicNeedsNoDataAndTakesOtherLengths) {
  const Json report = TareJson({"calibrate", model_, "--recipe=dynamic", "-o", quantized_});
  EXPECT_EQ(report.at("precision"), "dynamic int8");
  ExpectQuantized();
}

TEST_P(ExportedTest, StaticKeepsMasksAndIdsOutOfItsRanges) {
  const Json report =
      TareJson({"calibrate", model_, "--data", inputs_, "--recipe=int8", "-o", quantized_});
  EXPECT_THAT(report.at("quality").dump(), testing::Not(HasSubstr("decided by")));
  ExpectQuantized();
}

INSTANTIATE_TEST_SUITE_P(All, ExportedTest,
                         testing::Values("bert", "roberta", "vit", "gpt", "gpt_cached",
                                         "llama_cached", "spelled_out"),
                         [](const auto& row) { return row.param; });

TEST_F(TransformerTest, SpelledOutNormsAreFused) {
  for (const auto& [name, count] : {std::pair{"spelled_out.onnx", 1}, {"llama_cached.onnx", 3}}) {
    const Json layers = TareJson({"inspect", TestData(name)}).at("layers");
    const auto normalizes = [](const Json& layer) { return layer["op"] == "normalize"; };
    EXPECT_EQ(std::count_if(layers.begin(), layers.end(), normalizes), count) << name;
  }
}

TEST_F(TransformerTest, ACacheThatStartsEmptyGivesTheUncachedLogits) {
  const fs::path cached_float = TestData("gpt_cached.onnx");
  const fs::path cached_int8 = folder_ / "cached.tare";
  TareJson({"calibrate", cached_float, "--recipe=dynamic", "-o", cached_int8});
  const std::vector<float> ids{7, 49, 0, 21, 5};
  const auto ones = [](int64_t count) { return Array{{1, count}, std::vector<float>(count, 1)}; };

  for (const fs::path& model : {cached_float, cached_int8}) {
    Array keys{{1, 2, 0, 8}};
    Array values = keys;
    const auto decode = [&](int64_t first, int64_t end) {
      Array positions{{1, end - first}};
      for (int64_t i = first; i < end; ++i) positions.values.push_back(static_cast<float>(i));
      return Logits(model,
                    {{"input_ids", {positions.shape, {ids.begin() + first, ids.begin() + end}}},
                     {"attention_mask", ones(end)},
                     {"position_ids", positions},
                     {"past_key_values.0.key", keys},
                     {"past_key_values.0.value", values}});
    };
    const Array at_once =
        model == cached_int8
            ? decode(0, 5)
            : Logits(gpt_, {{"input_ids", {{1, 5}, ids}}, {"attention_mask", ones(5)}});
    Array in_steps{at_once.shape};
    for (const auto& [first, end] : {std::pair{0, 3}, {3, 4}, {4, 5}}) {
      std::ranges::copy(decode(first, end).values, std::back_inserter(in_steps.values));
      keys = ReadNpzArray(outputs_, "present.0.key");
      values = ReadNpzArray(outputs_, "present.0.value");
    }
    EXPECT_TRUE(IsNear(in_steps, at_once, 1e-5)) << model;
  }
}

TEST_F(TransformerTest, TiedWeightsAreStoredOnceEvenAfterTraining) {
  constexpr int64_t kRows = 500;
  constexpr int64_t kWidth = 128;
  const fs::path model = TestModel()
                             .Integers("ids", {1, 4})
                             .Random("table", {kRows, kWidth})
                             .Random("gain", {kWidth}, 0.1f, 9)
                             .Node("Gather", {"table", "ids"}, "rows")
                             .Node("LayerNormalization", {"rows", "gain"}, "normal")
                             .Node("Transpose", {"table"}, "head")
                             .Node("MatMul", {"normal", "head"}, "logits")
                             .Output("logits")
                             .Write();
  WriteNpz(data_, {{"ids", {{3, 4}, {1, 2, 3, 4, 5, 6, 7, 8, 499, 0, 1, 2}}}});
  const Json report = TareJson({"train", model, "--data", data_, "--recipe=dynamic",
                                "--loss=causal-lm", "--epochs=5", "-o", quantized_});
  EXPECT_EQ(report.at("steps"), 5);
  EXPECT_LT(fs::file_size(quantized_), 1.25 * kRows * kWidth);
}

TEST_F(TransformerTest, SmoothingPaysWhereAChannelIsFarLargerThanTheRest) {
  for (const std::string base : {"default", "dynamic"}) {
    const auto sqnr = [&](const std::string& smoothing) {
      const fs::path recipe = RecipeOf(
          "extends = '" + base + "'\nquality.repair = false\ncalibration.smoothing = " + smoothing);
      return TareJson({"calibrate", gpt_, "--data", text_, "--recipe", recipe, "-o", quantized_})
          .at("outputs")[0]["sqnr_db"]
          .get<double>();
    };
    EXPECT_GT(sqnr("0.5"), sqnr("0") + 2) << base;
  }
}

TEST_F(TransformerTest, PerplexityIsPyTorchs) {
  const double wanted = std::exp(ReadNpzArray(TestData("gpt_outputs.npz"), "loss").values[0]);
  const Json unlabelled = TareJson({"eval", gpt_, "--data", text_});
  EXPECT_NEAR(unlabelled.at("perplexity"), wanted, 1e-4 * wanted);

  // Labels of -100 leave out what the mask did.
  const Array ids = ReadNpzArray(text_, "input_ids");
  const Array mask = ReadNpzArray(text_, "attention_mask");
  Array labels = ids;
  for (size_t i = 0; i < mask.values.size(); ++i) {
    if (mask.values[i] == 0) labels.values[i] = -100;
  }
  const Array ones{mask.shape, std::vector<float>(mask.values.size(), 1)};
  WriteNpz(data_, {{"input_ids", ids}, {"attention_mask", ones}, {"labels", labels, "<i8"}});
  const Json labelled = TareJson({"eval", gpt_, "--data", data_});
  EXPECT_EQ(labelled.at("tokens"), unlabelled.at("tokens"));
  EXPECT_NEAR(labelled.at("perplexity"), wanted, 1e-4 * wanted);
}

TEST_F(TransformerTest, PaddingIsNoTextThoughTheMaskAlsoCoversACache) {
  const fs::path inputs = TestData("gpt_cached_inputs.npz");
  const Array mask = ReadNpzArray(inputs, "attention_mask");
  const int64_t total = mask.shape[1];
  const int64_t past = total - ReadNpzArray(inputs, "input_ids").shape[1];
  int64_t pairs = 0;
  for (int64_t i = 0; i < std::ssize(mask.values); ++i) {
    if (i % total > past && mask.values[i - 1] == 1 && mask.values[i] == 1) ++pairs;
  }
  ASSERT_LT(pairs, mask.shape[0] * (total - past - 1));
  EXPECT_EQ(TareJson({"eval", TestData("gpt_cached.onnx"), "--data", inputs}).at("tokens"), pairs);
}

TEST_F(TransformerTest, ProbabilitiesAreNotScoredAsLogits) {
  WriteNpz(data_, {{"ids", {{1, 4}, {1, 2, 3, 4}}}});
  const auto ending_in = [](const std::string& op) {
    return TestModel()
        .Integers("ids", {1, 4})
        .Random("table", {5, 8})
        .Random("head", {8, 5})
        .Node("Gather", {"table", "ids"}, "rows")
        .Node("MatMul", {"rows", "head"}, "logits")
        .Node(op, {"logits"}, "y")
        .Output("y")
        .Write();
  };
  EXPECT_EQ(TareJson({"eval", ending_in("Identity"), "--data", data_}).at("tokens"), 3);
  EXPECT_THAT(Refusal({"eval", ending_in("Softmax"), "--data", data_}), HasSubstr("no labels"));
}

TEST_F(TransformerTest, ASliceFromBeforeTheSequenceIsRefused) {
  // all[:, -length:] + last
  const fs::path model = TestModel()
                             .Input("all", {1, Dim::Named("total")})
                             .Input("last", {1, Dim::Named("length")})
                             .Ints("end", {1}, {INT64_MAX})
                             .Ints("axis", {1}, {1})
                             .Node("Shape", {"last"}, "sizes")
                             .Node("Gather", {"sizes", "axis"}, "length")
                             .Node("Neg", {"length"}, "start")
                             .Node("Slice", {"all", "start", "end", "axis"}, "tail")
                             .Node("Add", {"tail", "last"}, "logits")
                             .Output("logits")
                             .Write();
  const NamedArray last{"last", {{1, 3}, {10, 20, 30}}};
  EXPECT_THAT(Logits(model, {{"all", {{1, 4}, {1, 2, 3, 4}}}, last}).values,
              testing::ElementsAre(12, 23, 34));
  WriteNpz(data_, {{"all", {{1, 2}, {1, 2}}}, last});
  EXPECT_THAT(Refusal({"run", model, "--data", data_, "-o", outputs_}),
              HasSubstr("node 'tail_node': an index or the start of a slice is outside its axis"));
}

TEST_F(TransformerTest, DistilsATiedEmbeddingWithoutItsSmoothing) {
  const Json layers = TareJson({"inspect", gpt_}).at("layers");
  const auto embeds = [](const Json& layer) { return layer["op"] == "embedding"; };
  const std::string name = std::find_if(layers.begin(), layers.end(), embeds)->at("name");
  const Json report =
      TareJson({"train", gpt_, "--data", text_, "--epochs=1", "-o", quantized_, "--recipe",
                RecipeOf("training.distill_tensors = ['" + name + "']")});
  // Rounding to 8 bits leaves about 1e-4 of the variance.
  EXPECT_LT(report.at("initial_held_out_loss"), 1e-3);
}

TEST_F(TransformerTest, SmoothingAddsNothingToAClassifiersLoss) {
  const Json report =
      TareJson({"train", TestData("roberta.onnx"), "--data", TestData("roberta_inputs.npz"),
                "--loss=distill-kl", "--epochs=1", "-o", quantized_});
  EXPECT_LT(report.at("initial_held_out_loss"), 0.01);
}

TEST_F(TransformerTest, ASumOfAMaskInFloatIsAWholeNumber) {
  constexpr int64_t kLength = 22;
  const fs::path model = TestModel()
                             .Integers("mask", {1, kLength})
                             .Node("Cast", {"mask"}, "real", {{"to", 1}})
                             .Node("ReduceSum", {"real"}, "sum")
                             .Node("Cast", {"sum"}, "whole", {{"to", 7}})
                             .Node("Cast", {"whole"}, "logits", {{"to", 1}})
                             .Output("logits")
                             .Write();
  Array masks{{kLength, kLength}};
  std::vector<float> wanted;
  for (int64_t ones = 0; ones < kLength; ++ones) {
    for (int64_t i = 0; i < kLength; ++i) masks.values.push_back(i < ones ? 1 : 0);
    wanted.push_back(static_cast<float>(ones));
  }
  EXPECT_EQ(Logits(model, {{"mask", masks}}).values, wanted);
}

TEST_F(TransformerTest, LearnsTheNextTokenAndWritesWhatItTrained) {
  const double before = TareJson({"eval", gpt_, "--data", text_}).at("perplexity");
  for (const std::string recipe :
       {"", "extends = 'dynamic'", "extends = 'dynamic'\ntraining.mixed = true"}) {
    SCOPED_TRACE(recipe);
    TareJson({"train", gpt_, "--data", text_, "--loss=causal-lm", "--weight-bits=4", "--epochs=40",
              "--recipe", RecipeOf(recipe + "\ntraining.learning_rate = 0.03"), "-o", quantized_});
    EXPECT_LT(TareJson({"eval", quantized_, "--data", text_}).at("perplexity"), before / 4);
  }
}

TEST_F(TransformerTest, DistilsTokensFromAFile) {
  const fs::path start = folder_ / "start.tare";
  // So that the start is the same with data and without.
  const fs::path recipe = RecipeOf("extends = 'dynamic'\ncalibration.gptq = false");
  TareJson({"calibrate", gpt_, "--recipe", recipe, "--weight-bits=3", "-o", start});
  const auto train = [&](const Arguments& flags) {
    Arguments command{"train", gpt_, "--data", text_, "--epochs=30", "-o", quantized_};
    command.insert(command.end(), flags.begin(), flags.end());
    return command;
  };
  const Json report = TareJson(train({"--init", start}));
  EXPECT_EQ(report.at("loss"), "distill-tokens");
  EXPECT_EQ(report.at("precision"), "dynamic int3");
  // So few tokens teach nothing of the held-out ones.
  const std::string log = Tare(train({"--init", start})).err;
  const auto loss_after = [&](const std::string& text) {
    return std::stod(log.substr(log.find(text) + text.size()));
  };
  EXPECT_LT(loss_after("epoch 30/30: loss "), loss_after("epoch 1/30: loss ") / 2);
  const double initial = report.at("initial_held_out_loss");
  EXPECT_NEAR(TareJson(train({"--recipe", recipe, "--weight-bits=3"})).at("initial_held_out_loss"),
              initial, 1e-3 * initial);
}

TEST_F(TransformerTest, PartsOfABatchAddUpToItsGradient) {
  const auto loss_with = [&](const std::string& size) {
    const fs::path recipe = RecipeOf(
        "rule = [{keep_float = true}]\n[training]\noptimizer = 'sgd'\nlearning_rate = 0.01\n"
        "relative_rate = false\nheld_out = 0.3\nmicro_batch_size = " +
        size);
    const Json report = TareJson(
        {"train", gpt_, "--data", text_, "--loss=causal-lm", "--recipe", recipe, "-o", quantized_});
    EXPECT_EQ(report.at("best_epoch"), 5);
    return report.at("best_held_out_loss").get<double>();
  };
  EXPECT_NEAR(loss_with("5"), loss_with("32"), 1e-4);
}

TEST_F(TransformerTest, TheExampleEmbedsSentencesOfAnyLength) {
  TareJson({"calibrate", TestData("bert.onnx"), "--recipe=dynamic", "-o", quantized_});
  const Array ids = ReadNpzArray(TestData("bert_inputs.npz"), "input_ids");
  const Array mask = ReadNpzArray(TestData("bert_inputs.npz"), "attention_mask");
  std::string lines;
  for (size_t i = 0; i < ids.values.size(); ++i) {
    if (mask.values[i] == 1) lines += std::to_string(std::lround(ids.values[i])) + " ";
    if ((i + 1) % ids.shape[1] == 0) lines += "\n";
  }
  WriteBytes(folder_ / "ids", lines);
  const Outcome outcome =
      Start("/bin/sh", {"-c", "examples/embed \"$0\" < \"$1\"", quantized_, folder_ / "ids"});
  std::istringstream printed(outcome.out);
  const Array wanted = ReadNpzArray(TestData("bert_outputs.npz"), "sentence_embedding");
  EXPECT_TRUE(IsNear({wanted.shape, {std::istream_iterator<float>(printed), {}}}, wanted, 0.02))
      << outcome.err;
}

TEST_F(TransformerTest, SaysWhatIsWrongWithTokens) {
  TareJson({"calibrate", gpt_, "--recipe=dynamic", "-o", quantized_});
  const auto refusal = [&](const fs::path& model, const Array& ids,
                           const std::vector<NamedArray>& more = {}) {
    std::vector<NamedArray> arrays{
        {"input_ids", ids},
        {"attention_mask", {ids.shape, std::vector<float>(ids.values.size(), 1)}}};
    arrays.insert(arrays.end(), more.begin(), more.end());
    WriteNpz(data_, arrays);
    return Refusal({"eval", model, "--data", data_});
  };
  const Array fine{{2, 2}, {1, 2, 3, 4}};
  for (const fs::path& model : {gpt_, quantized_}) {
    EXPECT_THAT(refusal(model, {{2, 2}, {1, 2, kVocabulary, 3}}),
                AllOf(HasSubstr("sample 1 of array 'input_ids'"), HasSubstr("among 50 rows")));
    EXPECT_THAT(refusal(model, {{1, 2}, {1, -1}}), HasSubstr("among 50 rows"));
    EXPECT_THAT(refusal(model, {{1, 2}, {1, 2.5}}), HasSubstr("takes integers"));
    EXPECT_THAT(refusal(model, {{1, 41}, std::vector<float>(41)}),
                HasSubstr("outside its 40 rows"));
  }
  EXPECT_THAT(refusal(gpt_, fine, {{"labels", {{2}, {0, 1}}}}),
              HasSubstr("a label for each token"));
  EXPECT_THAT(refusal(gpt_, fine, {{"labels", {{2, 2}, {0, -1, 0, 0}}}}), HasSubstr("use -100"));
  EXPECT_THAT(refusal(gpt_, {{2, 1}, {1, 2}}), HasSubstr("no token is left"));
}

TEST_F(TransformerTest, RefusesWhatCannotWork) {
  EXPECT_THAT(Refusal({"calibrate", gpt_, "-o", quantized_}), HasSubstr("--data is required"));
  EXPECT_THAT(Refusal({"calibrate", gpt_, "--recipe=archai-dynamic", "-o", quantized_}),
              HasSubstr("--simulate-only"));
  EXPECT_THAT(
      Refusal({"calibrate", gpt_, "--recipe=dynamic", "--activation-bits=4", "-o", quantized_}),
      HasSubstr("dynamic.bits"));
  EXPECT_THAT(
      Refusal({"calibrate", TestData("activations.onnx"), "--recipe=dynamic", "-o", quantized_}),
      HasSubstr("calibrate it on data"));
  EXPECT_THAT(Refusal({"train", TestData("bert.onnx"), "--data", TestData("bert_inputs.npz"),
                       "--loss=causal-lm", "-o", quantized_}),
              HasSubstr("needs a language model"));
}

// By Tare's own importer. The benchmarks run such exports in LiteRT.
TEST_F(TransformerTest, ATfliteExportComputesWhatTheModelDoes) {
  const auto inputs = TestData("bert_inputs.npz");
  const auto exported = folder_ / "bert.tflite";
  const auto again = folder_ / "again.npz";
  TareJson(
      {"calibrate", TestData("bert.onnx"), "--recipe=dynamic", "--data", inputs, "-o", quantized_});
  TareJson({"export", quantized_, "-o", exported});
  TareJson({"run", exported, "--data", inputs, "-o", again});
  const Json answer = TareJson({"run", quantized_, "--data", inputs, "-o", outputs_});
  const std::string name = answer.at("outputs").at(0).at("name");
  // The float engine leaves out the rounding of each hybrid layer's input.
  EXPECT_TRUE(IsNear(ReadNpzArray(again, name), ReadNpzArray(outputs_, name), 0.02));
}

TEST_F(TransformerTest, AMaskOnClassScoresLeavesTheirRangeAlone) {
  for (const float sentinel : {-INFINITY, -3.4e38f, -1e4f}) {
    const fs::path model = TestModel()
                               .Input("x", {1, 8})
                               .Random("w", {8, 4})
                               .Floats("mask", {4}, {0, sentinel, 0, 0})
                               .Node("MatMul", {"x", "w"}, "scores")
                               .Node("Add", {"scores", "mask"}, "masked")
                               .Node("Softmax", {"masked"}, "logits")
                               .Output("logits")
                               .Write();
    const std::vector<NamedArray> inputs{{"x", RandomArray({16, 8})}};
    const Array wanted = Logits(model, inputs);
    TareJson({"calibrate", model, "--data", data_, "-o", quantized_});
    const Array found = Logits(quantized_, inputs);
    EXPECT_TRUE(IsNear(found, wanted, 0.01)) << sentinel;
    EXPECT_EQ(found.values[1], 0);
  }
}

TEST_F(TransformerTest, AMaskNeedsNoSoftmaxToStayOutOfRanges) {
  for (const float sentinel : {-INFINITY, -3.4e38f, -1e9f}) {
    const fs::path model = TestModel()
                               .Input("x", {1, 8})
                               .Random("w", {8, 4})
                               .Floats("mask", {4}, {0, sentinel, 0, 0})
                               .Floats("head", {1, 2}, {1, -2})
                               .Node("MatMul", {"x", "w"}, "scores")
                               .Node("Add", {"scores", "mask"}, "masked")
                               .Node("ReduceMax", {"masked"}, "best")
                               .Node("MatMul", {"best", "head"}, "logits")
                               .Output("logits")
                               .Write();
    const std::vector<NamedArray> inputs{{"x", RandomArray({16, 8})}};
    const Array wanted = Logits(model, inputs);
    TareJson({"calibrate", model, "--data", data_, "-o", quantized_});
    EXPECT_TRUE(IsNear(Logits(quantized_, inputs), wanted, 0.02)) << sentinel;
  }
}

}  // namespace
}  // namespace tare
