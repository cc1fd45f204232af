// The exported models, with the outputs of ONNX Runtime, come from make_transformer_testdata.py.

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <string>
#include <vector>

#include "tests/end_to_end/program.h"
#include "tests/support/onnx_model.h"

namespace tare {
namespace {

using ::testing::HasSubstr;

class KvCacheTest : public ProgramTest {
 protected:
  KvCacheTest() { setenv("TARE_KIT", "tools/cross/kit", /*overwrite=*/1); }

  Array Output(Arguments arguments, const std::string& name = "logits") {
    arguments.insert(arguments.begin(), "run");
    arguments.insert(arguments.end(), {"-o", outputs_});
    TareJson(arguments);
    return ReadNpzArray(outputs_, name);
  }

  void Quantize(const std::filesystem::path& model) {
    TareJson({"calibrate", model, "--kv-cache=20", "--recipe=dynamic", "-o", quantized_});
  }

  static std::multiset<std::string> Listed(const Json& inspected, const char* list,
                                           const char* key) {
    std::multiset<std::string> names;
    for (const Json& entry : inspected.at(list)) names.insert(entry.at(key).get<std::string>());
    return names;
  }

  // What a padding token gets differs between exporters.
  static Array WithoutPadding(Array logits, const Array& mask) {
    const size_t width = logits.values.size() / mask.values.size();
    for (size_t i = 0; i < logits.values.size(); ++i) logits.values[i] *= mask.values[i / width];
    return logits;
  }

  // Attention of two heads over "x", spelled out. `bend` leads from "scores" to "bent".
  static std::filesystem::path SelfAttention(const auto& bend,
                                             const std::string& then = "Identity") {
    using List = TestModel::List;
    TestModel model;
    model.Input("x", {1, Dim::Named("tokens"), 8}).Ints("heads", {4}, {0, 0, 2, 4});
    for (const std::string name : {"q", "k", "v"}) {
      model.Random(name + "_weights", {8, 8})
          .Node("MatMul", {"x", name + "_weights"}, name + "_flat")
          .Node("Reshape", {name + "_flat", "heads"}, name + "_heads")
          .Node("Transpose", {name + "_heads"}, name,
                {{"perm", name == "k" ? List{0, 2, 3, 1} : List{0, 2, 1, 3}}});
    }
    bend(model.Node("MatMul", {"q", "k"}, "scores"));
    model.Node("Softmax", {"bent"}, "shares")
        .Node("MatMul", {"shares", "v"}, "mixed")
        .Node("Transpose", {"mixed"}, "by_token", {{"perm", List{0, 2, 1, 3}}})
        .Ints("one", {}, {1});
    return model
        .Node(then, then == "CumSum" ? Arguments{"by_token", "one"} : Arguments{"by_token"}, "y")
        .Output("y")
        .Write();
  }

  static void MakeCausal(TestModel& model, const std::string& scores = "scores",
                         int64_t ahead = 0) {
    model.Node("Shape", {scores}, "square", {{"start", -2}})
        .Floats("hidden", {}, {-1e4f})
        .Node("Expand", {"hidden", "square"}, "all_hidden")
        .Ints("above", {}, {ahead + 1})
        .Node("Trilu", {"all_hidden", "above"}, "mask")
        .Node("Add", {scores, "mask"}, "bent");
  }

  const std::filesystem::path gpt_ = TestData("gpt.onnx");
  const std::filesystem::path text_ = TestData("gpt_inputs.npz");
};

class DecoderTest : public KvCacheTest, public testing::WithParamInterface<std::string> {};

TEST_P(DecoderTest, GivesTheReferenceLogitsAndTheSameBitsInStepsOnEveryTarget) {
  const std::filesystem::path model = TestData(GetParam() + ".onnx");
  const std::filesystem::path inputs = TestData(GetParam() + "_inputs.npz");
  const Array mask =
      GetParam() == "t5_decoder" ? Array{{1}, {1}} : ReadNpzArray(inputs, "attention_mask");
  const Array wanted =
      WithoutPadding(ReadNpzArray(TestData(GetParam() + "_outputs.npz"), "logits"), mask);
  EXPECT_TRUE(IsNear(WithoutPadding(Output({model, "--kv-cache=20", "--data", inputs}), mask),
                     wanted, 1e-5));

  Quantize(model);
  EXPECT_TRUE(IsNear(WithoutPadding(Output({quantized_, "--data", inputs}), mask), wanted, 0.03));
  const Json inspected = TareJson({"inspect", quantized_});
  EXPECT_EQ(inspected.at("kv_cache"), 20);
  EXPECT_EQ(Listed(inspected, "layers", "op").count("softmax"), 0);
  const Json report = TareJson({"validate", quantized_, "--data", inputs, "--samples=2"});
  EXPECT_EQ(report.at("targets").size(), 12);
  EXPECT_EQ(report.at("exact"), true);
}

INSTANTIATE_TEST_SUITE_P(All, DecoderTest,
                         testing::Values("gpt", "phi_with_window", "t5_decoder", "grouped_query"),
                         [](const auto& row) { return row.param; });

TEST_F(KvCacheTest, TakesThePlaceOfPastKeysAndPositionsAndSkipsPadding) {
  const Array ids{{2, 6}, {7, 49, 0, 21, 5, 3, 0, 0, 11, 12, 0, 14}};
  const Array mask{{2, 6}, {1, 1, 1, 1, 1, 1, 0, 0, 1, 1, 0, 1}};
  const Array positions{{2, 6}, {0, 1, 2, 3, 4, 5, 0, 0, 0, 1, 1, 2}};
  for (const auto& [name, heads] : {std::pair{"gpt_cached.onnx", 2}, {"llama_cached.onnx", 1}}) {
    SCOPED_TRACE(name);
    const std::filesystem::path model = TestData(name);
    EXPECT_THAT(Tare({"inspect", model}).out, HasSubstr("--kv-cache TOKENS"));
    const Array none{{2, heads, 0, 8}};
    WriteNpz(data_, {{"input_ids", ids},
                     {"attention_mask", mask},
                     {"position_ids", positions},
                     {"past_key_values.0.key", none},
                     {"past_key_values.0.value", none}});
    const Array wanted = WithoutPadding(Output({model, "--data", data_}), mask);

    Quantize(model);
    const Json inspected = TareJson({"inspect", quantized_});
    EXPECT_THAT(Listed(inspected, "inputs", "name"),
                testing::ElementsAre("attention_mask", "input_ids"));
    EXPECT_THAT(Listed(inspected, "outputs", "name"), testing::ElementsAre("logits"));
    WriteNpz(data_, {{"input_ids", ids}, {"attention_mask", mask}});
    EXPECT_TRUE(IsNear(WithoutPadding(Output({model, "--kv-cache=20", "--data", data_}), mask),
                       wanted, 1e-5));
    EXPECT_TRUE(IsNear(WithoutPadding(Output({quantized_, "--data", data_}), mask), wanted, 0.03));
  }
}

TEST_F(KvCacheTest, TrainingLowersThePerplexityAndTheRuntimeStepsToTheSameBits) {
  const auto perplexity = [&] {
    return TareJson({"eval", quantized_, "--data", text_}).at("perplexity").get<double>();
  };
  Quantize(gpt_);
  const double before = perplexity();
  TareJson({"train", gpt_, "--kv-cache=20", "--data", text_, "--recipe=dynamic", "--weight-bits=4",
            "--loss=causal-lm", "--epochs=40", "--batch-size=8", "-o", quantized_});
  EXPECT_LT(perplexity(), 0.8 * before);
  EXPECT_EQ(Output({quantized_, "--data", text_}).values,
            Output({quantized_, "--data", text_, "--engine=sim"}).values);
}

TEST_F(KvCacheTest, TheExampleContinuesATextAsWholeCallsDo) {
  Quantize(TestData("llama_cached.onnx"));
  Array ids{{1, 2}, {7, 21}};
  std::string printed;
  for (; ids.shape[1] < 7; ++ids.shape[1]) {
    WriteNpz(data_, {{"input_ids", ids},
                     {"attention_mask", {ids.shape, std::vector<float>(ids.shape[1], 1)}}});
    const Array logits = Output({quantized_, "--data", data_, "--engine=sim"});
    const auto last = logits.values.end() - logits.shape.back();
    const auto next = std::max_element(last, logits.values.end()) - last;
    ids.values.push_back(static_cast<float>(next));
    printed += std::to_string(next) + " ";
  }
  printed.back() = '\n';
  const std::string program = "tests/examples/programs/generate_text-";
  EXPECT_EQ(Start((program + "x86_64").c_str(), {quantized_, "5", "7", "21"}).out, printed);
  EXPECT_EQ(
      Start(std::getenv("QEMU_AARCH64"), {program + "aarch64", quantized_, "5", "7", "21"}).out,
      printed);
  EXPECT_EQ(Start(std::getenv("QEMU_ARM"), {program + "armv7", quantized_, "5", "7", "21"}).out,
            printed);
  EXPECT_THAT(Start((program + "x86_64").c_str(), {quantized_, "30", "7"}).err,
              HasSubstr("the key-value cache is full: it holds 20 of 20 tokens"));
}

TEST_F(KvCacheTest, BenchReportsTokensForEachSecondAtAChosenContext) {
  Quantize(TestData("t5_decoder.onnx"));
  const Json report =
      TareJson({"bench", quantized_, "--context=19", "--seconds=0.01", "--profile"});
  EXPECT_EQ(report.at("context"), 19);
  EXPECT_GT(report.at("prompt_tokens_per_second"), 0);
  EXPECT_DOUBLE_EQ(report.at("decoding_tokens_per_second"),
                   1000 / report.at("median_ms").get<double>());
  EXPECT_THAT(Refusal({"bench", quantized_, "--context=20"}), HasSubstr("give 1 to 19"));
}

TEST_F(KvCacheTest, AnEncodersAttentionIsFusedOnRequest) {
  for (const auto& [name, output] :
       {std::pair<std::string, std::string>{"bert", "sentence_embedding"}, {"vit", "logits"}}) {
    const std::filesystem::path inputs = TestData(name + "_inputs.npz");
    TareJson({"calibrate", TestData(name + ".onnx"), "--fuse-attention", "--data", inputs, "-o",
              quantized_});
    EXPECT_EQ(Listed(TareJson({"inspect", quantized_}), "layers", "op").count("attention"), 1);
    EXPECT_TRUE(IsNear(Output({quantized_, "--data", inputs}, output),
                       ReadNpzArray(TestData(name + "_outputs.npz"), output), 0.03));
  }
  EXPECT_THAT(Refusal({"export", quantized_, "-o", folder_ / "model.onnx"}),
              HasSubstr("make it without --kv-cache and --fuse-attention"));
  EXPECT_THAT(Refusal({"inspect", gpt_, "--fuse-attention"}),
              HasSubstr("pass --kv-cache for a decoder"));
}

TEST_F(KvCacheTest, AWindowThatOnlyALongTextShowsIsNotFusedAway) {
  const auto windowed = [](TestModel& model) { MakeCausal(model, "scores", /*ahead=*/100); };
  EXPECT_THAT(Refusal({"inspect", SelfAttention(windowed), "--fuse-attention"}),
              HasSubstr("no attention in which each token sees all others"));
}

TEST_F(KvCacheTest, TakesOneHeadWithoutAnAxisAndKeepsInputsThatAreNoPositions) {
  const Dim tokens = Dim::Named("tokens");
  TestModel model;
  model.Integers("ids", {1, tokens})
      .Integers("composition_ids", {1, tokens})
      .Random("table", {9, 8})
      .Node("Add", {"ids", "composition_ids"}, "rows")
      .Node("Gather", {"table", "rows"}, "x");
  for (const std::string name : {"q", "k", "v"})
    model.Random(name + "_weights", {8, 8}).Node("MatMul", {"x", name + "_weights"}, name);
  model.Node("Transpose", {"k"}, "columns", {{"perm", TestModel::List{0, 2, 1}}});
  MakeCausal(model.Node("MatMul", {"q", "columns"}, "scores"));
  const std::filesystem::path file = model.Node("Softmax", {"bent"}, "shares")
                                         .Node("MatMul", {"shares", "v"}, "logits")
                                         .Output("logits")
                                         .Write();
  WriteNpz(data_,
           {{"ids", {{1, 5}, {0, 1, 2, 3, 4}}}, {"composition_ids", {{1, 5}, {4, 0, 4, 0, 4}}}});
  const Array wanted = Output({file, "--data", data_});
  Quantize(file);
  EXPECT_TRUE(IsNear(Output({quantized_, "--data", data_}), wanted, 0.03));
}

TEST_F(KvCacheTest, RefusesWhatACacheWouldComputeDifferently) {
  const auto refusal = [](const std::filesystem::path& model) {
    return Refusal({"inspect", model, "--kv-cache=20"});
  };
  const auto causal = [](TestModel& model) { MakeCausal(model); };
  EXPECT_EQ(TareJson({"inspect", SelfAttention(causal), "--kv-cache=20"}).at("kv_cache"), 20);
  EXPECT_THAT(refusal(SelfAttention(causal, "CumSum")),
              HasSubstr("node 'y_node' (scan) works across tokens"));
  EXPECT_THAT(
      refusal(SelfAttention([](TestModel& model) { model.Node("Identity", {"scores"}, "bent"); })),
      HasSubstr("node 'shares_node' cannot have this cache: it is not causal"));
  const auto capped = [](TestModel& model) {
    MakeCausal(model.Floats("cap", {}, {200})
                   .Node("Div", {"scores", "cap"}, "small")
                   .Node("Tanh", {"small"}, "flat")
                   .Node("Mul", {"flat", "cap"}, "capped"),
               "capped");
  };
  EXPECT_THAT(refusal(SelfAttention(capped)), HasSubstr("it caps its scores"));
  EXPECT_THAT(Refusal({"inspect", gpt_, "--kv-cache=20", "--dim", "sequence=7"}),
              HasSubstr("takes 7 tokens in every call"));
  EXPECT_THAT(Refusal({"inspect", TestData("gpt_cached.onnx"), "--kv-cache=41"}),
              HasSubstr("has a table of only 40 positions"));
  WriteNpz(data_, {{"input_ids", {{1, 2}, {7, 8}}}, {"attention_mask", {{1, 2}, {1, 2}}}});
  EXPECT_THAT(Refusal({"run", gpt_, "--kv-cache=20", "--data", data_, "-o", outputs_}),
              HasSubstr("attention_mask"));
  EXPECT_THAT(Refusal({"run", gpt_, "--kv-cache=6", "--data", text_, "-o", outputs_}),
              HasSubstr("a run has 7 tokens, but the key-value cache has room for 6"));
}

}  // namespace
}  // namespace tare
