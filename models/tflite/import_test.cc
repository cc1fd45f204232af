// Files, names, constants and errors. tests/end_to_end compares the operators with LiteRT.
#include "models/tflite/import.h"

#include <cmath>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "models/tflite/tflite_generated.h"
#include "tests/support/float_reference.h"
#include "tests/support/results.h"

namespace tare {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using tflite::TensorType;
using Code = tflite::BuiltinOperator;
using List = std::vector<int32_t>;

template <typename T>
T& Append(std::vector<std::unique_ptr<T>>& tables) {
  return *tables.emplace_back(std::make_unique<T>());
}

template <typename T>
std::vector<uint8_t> BytesOf(const std::vector<T>& numbers) {
  std::vector<uint8_t> bytes(numbers.size() * sizeof(T));
  std::memcpy(bytes.data(), numbers.data(), bytes.size());
  return bytes;
}

// y = x w', where x is [batch, 2], and w is [[1, 2], [3, 4], [5, 6]].
class TfliteTest : public ::testing::Test {
 protected:
  static constexpr int32_t kX = 0;
  static constexpr int32_t kW = 1;
  static constexpr int32_t kY = 2;

  TfliteTest() {
    model_.version = 3;
    Append(model_.subgraphs).inputs = {kX};
    Append(model_.buffers);
    AddTensor("x", {1, 2});
    tensor(kX).shape_signature = {-1, 2};
    AddTensor("w", {3, 2});
    tensor(kW).buffer = AddBuffer(BytesOf<float>({1, 2, 3, 4, 5, 6}));
    AddNode(Code::FULLY_CONNECTED, {kX, kW, -1}, "y");
  }

  tflite::SubGraphT& graph() { return *model_.subgraphs[0]; }
  tflite::TensorT& tensor(int32_t index) { return *graph().tensors[index]; }
  tflite::OperatorT& last_node() { return *graph().operators.back(); }

  uint32_t AddBuffer(std::vector<uint8_t> bytes) {
    Append(model_.buffers).data = std::move(bytes);
    return model_.buffers.size() - 1;
  }

  int32_t AddTensor(const std::string& name, const List& shape = {}) {
    tflite::TensorT& added = Append(graph().tensors);
    added.name = name;
    added.shape = shape;
    return static_cast<int32_t>(graph().tensors.size()) - 1;
  }

  int32_t AddInts(const List& values) {
    const int32_t index = AddTensor("", {static_cast<int32_t>(values.size())});
    tensor(index).type = TensorType::INT32;
    tensor(index).buffer = AddBuffer(BytesOf(values));
    return index;
  }

  // Its output becomes the model's.
  int32_t AddNode(Code code, const List& inputs, const std::string& name) {
    Append(model_.operator_codes).builtin_code = code;
    tflite::OperatorT& node = Append(graph().operators);
    node.opcode_index = model_.operator_codes.size() - 1;
    node.inputs = inputs;
    node.outputs = graph().outputs = {AddTensor(name)};
    return node.outputs[0];
  }

  tflite::QuantizationT& Quantize(int32_t index, TensorType type,
                                  const std::vector<float>& scales) {
    tensor(index).type = type;
    tensor(index).quantization = std::make_unique<tflite::QuantizationT>();
    tensor(index).quantization->scale = scales;
    return *tensor(index).quantization;
  }

  std::vector<uint8_t> File() const {
    flatbuffers::FlatBufferBuilder builder;
    tflite::FinishModelBuffer(builder, tflite::Model::Pack(builder, &model_));
    return {builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()};
  }

  static Result<Graph> Import(const std::vector<uint8_t>& file,
                              const importing::Options& options = {}) {
    return ImportTflite(std::as_bytes(std::span(file)), options);
  }

  static std::vector<double> Output(const std::vector<uint8_t>& file) {
    return RunReference(Must(Import(file)), {{1, 10}}, {{"batch", 1}})[0];
  }

  std::string Error() const { return ErrorOf(Import(File())); }

  std::vector<std::string> Ports(const importing::Options& options = {}) const {
    const Graph imported = Must(Import(File(), options));
    std::vector<std::string> ports;
    for (const auto& list : {imported.inputs, imported.outputs}) {
      for (const Port& port : list) {
        ports.push_back(port.name + ToString(imported.values[port.value].shape));
      }
    }
    return ports;
  }

  tflite::ModelT model_;
};

TEST_F(TfliteTest, HybridWeightsStandForTheirRealValues) {
  tensor(kW).buffer = AddBuffer(BytesOf<int8_t>({1, -2, 3, 4, -128, 127}));
  tflite::QuantizationT& quantization = Quantize(kW, TensorType::INT8, {0.5f});
  EXPECT_THAT(Output(File()), ElementsAre(-9.5, 21.5, 571));

  quantization.scale = {1, 2, 4};
  EXPECT_THAT(Output(File()), ElementsAre(-19, 86, 4568));
  quantization.quantized_dimension = 1;
  EXPECT_THAT(Error(),
              HasSubstr("'w': its 3 scales and 3 zero points are not for axis 1 of [3, 2]"));

  // The converter writes zero points only for DEQUANTIZE.
  const int32_t weights = AddNode(Code::DEQUANTIZE, {kW}, "weights");
  AddNode(Code::FULLY_CONNECTED, {kX, weights}, "z");
  quantization.scale = {1, 2};
  quantization.zero_point = {1, 4};
  EXPECT_THAT(Output(File()), ElementsAre(-120, 2, 2331));
}

TEST_F(TfliteTest, Int4WeightsStartInTheLowHalf) {
  tensor(kW).buffer = AddBuffer({0x21, 0x7f, 0x08});
  Quantize(kW, TensorType::INT4, {2});
  EXPECT_THAT(Output(File()), ElementsAre(42, 138, -16));
}

TEST_F(TfliteTest, ABufferMayLieAfterTheFlatBuffer) {
  constexpr size_t kOffset = 1001;
  tflite::BufferT& buffer = *model_.buffers.back();
  const std::vector<uint8_t> weights = std::exchange(buffer.data, {});
  buffer.offset = kOffset;
  buffer.size = weights.size();
  std::vector<uint8_t> file = File();
  file.resize(kOffset);
  file.insert(file.end(), weights.begin(), weights.end());
  EXPECT_THAT(Output(file), ElementsAre(21, 43, 65));
  file.pop_back();
  EXPECT_THAT(ErrorOf(Import(file)), HasSubstr("its 24 bytes at offset 1001 run past the end"));
}

TEST_F(TfliteTest, OldFilesHaveOnlyTheShortOperatorCode) {
  model_.operator_codes[0]->builtin_code = {};
  model_.operator_codes[0]->deprecated_builtin_code = 9;
  EXPECT_THAT(Output(File()), ElementsAre(21, 43, 65));
}

TEST_F(TfliteTest, StepFunctionsRoundAsStated) {
  tensor(kW).buffer = AddBuffer(BytesOf<float>({2.5, 0, -1.25, 0, 1.75, 0}));
  for (const auto& [code, want] : {std::pair{Code::CEIL, std::vector<double>{3, -1, 2}},
                                   {Code::FLOOR, {2, -2, 1}},
                                   {Code::ROUND, {2, -1, 2}},
                                   {Code::SIGN, {1, -1, 1}}}) {
    AddNode(code, {kY}, "");
    EXPECT_EQ(Output(File()), want) << EnumNameBuiltinOperator(code);
  }
}

TEST_F(TfliteTest, AQuantizedTensorRoundsAndSaturates) {
  const int32_t codes = AddNode(Code::QUANTIZE, {kY}, "codes");
  Quantize(codes, TensorType::UINT8, {4}).zero_point = {240};
  AddNode(Code::DEQUANTIZE, {codes}, "z");
  // From 21, 43 and 65.
  EXPECT_THAT(Output(File()), ElementsAre(20, 44, 60));
}

TEST_F(TfliteTest, AVariableBecomesAnInputAndAnOutput) {
  const int32_t total = AddNode(Code::VAR_HANDLE, {}, "total");
  const int32_t before = AddNode(Code::READ_VARIABLE, {total}, "before");
  tensor(before).shape = {1, 3};
  AddNode(Code::ASSIGN_VARIABLE, {total, AddNode(Code::ADD, {before, kY}, "sum")}, "none");
  last_node().outputs.clear();
  AddNode(Code::NEG, {AddNode(Code::READ_VARIABLE, {total}, "after")}, "z");
  const Graph imported = Must(Import(File(), {.pinned = {{"batch", 1}}}));
  EXPECT_EQ(imported.inputs.at(1).name, "total");
  EXPECT_EQ(imported.outputs.at(1).name, "total/next");
  EXPECT_THAT(RunReference(imported, {{1, 10}, {1, 2, 3}}),
              ElementsAre(ElementsAre(-22, -45, -68), ElementsAre(22, 45, 68)));
}

TEST_F(TfliteTest, PortsTakeTheSignaturesNames) {
  EXPECT_THAT(Ports(), ElementsAre("x[batch, 2]", "y[batch, 3]"));
  tflite::SignatureDefT& signature = Append(model_.signature_defs);
  Append(signature.inputs).name = "w";
  Append(signature.outputs).name = "logits";
  signature.outputs[0]->tensor_index = kY;
  EXPECT_THAT(Ports({.pinned = {{"batch", 4}}}), ElementsAre("w[4, 2]", "logits[4, 3]"));
  signature.subgraph_index = 1;
  EXPECT_THAT(Ports(), ElementsAre("x[batch, 2]", "y[batch, 3]"));
}

TEST_F(TfliteTest, LayersGetShortDistinctNamesAndACutTakesEitherForm) {
  tensor(kY).name = tensor(kW).name = "dense/MatMul;dense/BiasAdd";
  AddNode(Code::TANH, {AddNode(Code::ABS, {AddNode(Code::NEG, {kY}, "dense/MatMul")}, "")}, "z;a");
  std::vector<std::string> names;
  for (const Graph imported = Must(Import(File())); const Node& node : imported.nodes) {
    names.push_back(node.name);
  }
  EXPECT_THAT(names, ElementsAre("dense/MatMul_2", "dense/MatMul", "tensor_4", "z;a"));
  for (const auto& [name, ops] : {std::pair{"dense/MatMul_2", "fully_connected"},
                                  {"dense/MatMul;dense/BiasAdd", "fully_connected"},
                                  {"dense/MatMul", "fully_connected table"}}) {
    const Graph cut = Must(Import(File(), {.outputs = {name}}));
    EXPECT_EQ(cut.outputs[0].name, name);
    EXPECT_EQ(ListOps(cut), ops);
  }
}

TEST_F(TfliteTest, KeepsTheModelsMetadata) {
  for (const auto& [name, bytes] : {std::pair{"labels", std::vector<uint8_t>{'a', ',', 'b'}},
                                    {"TFLITE_METADATA", {'a', 0, 255}},
                                    {"min_runtime_version", {'1'}}}) {
    tflite::MetadataT& entry = Append(model_.metadata);
    entry.name = name;
    entry.buffer = AddBuffer(bytes);
  }
  EXPECT_THAT(Must(Import(File())).metadata,
              ElementsAre(Pair("TFLITE_METADATA", "hex:6100ff"), Pair("labels", "a,b")));
}

TEST_F(TfliteTest, NamesEveryUnsupportedOperatorAndSuggestsTheCut) {
  const int32_t boxes = AddNode(Code::CUSTOM, {kY}, "boxes");
  model_.operator_codes.back()->custom_code = "Mystery";
  // A tensor without data, such as a state, must not hide its operator's refusal.
  const int32_t memory = AddNode(Code::UNIQUE, {boxes, AddTensor("state", {4})}, "memory");
  AddNode(Code::RANDOM_UNIFORM, {AddNode(Code{999}, {memory}, "new")}, "part");
  EXPECT_THAT(Error(),
              AllOf(HasSubstr("4 nodes are not supported"), HasSubstr("node 'boxes' (Mystery)"),
                    HasSubstr("node 'memory' (UNIQUE)"), HasSubstr("node 'new' (number 999)"),
                    HasSubstr("(RANDOM_UNIFORM): it is supported only on constants"),
                    HasSubstr("pass --outputs 'y'")));
  AddNode(Code::LSTM, {memory}, "later");
  EXPECT_THAT(Error(), ::testing::Not(HasSubstr("--outputs")));
}

TEST_F(TfliteTest, ExplainsMalformedModels) {
  const auto fuse_tanh = [&] {
    last_node().builtin_options.Set(
        tflite::FullyConnectedOptionsT{.fused_activation_function = tflite::Activation::TANH});
  };
  const std::pair<std::function<void()>, const char*> cases[] = {
      {[&] { model_.version = 2; }, "version 2 of TFLite's format"},
      {[&] { model_.subgraphs.clear(); }, "it has no graph"},
      {[&] { graph().outputs = {3}; }, "it refers to tensor 3 of 3"},
      {[&] { last_node().opcode_index = 1; }, "it refers to operator code 1 of 1"},
      {[&] { last_node().inputs = {kX, -1}; }, "node 'y' (FULLY_CONNECTED): it lacks input 1"},
      {[&] { tensor(kX).type = TensorType::STRING; }, "input 'x': its type is STRING"},
      {[&] { tensor(kW).buffer = 2; }, "constant 'w': it refers to buffer 2 of 2"},
      {[&] { tensor(kW).shape = {4, 2}; }, "it holds 24 bytes, but its shape [4, 2] needs 32"},
      {[&] { tensor(kW).shape = {6}; }, "its weights are [6], but must have 2 axes"},
      {[&] { tensor(kW).type = TensorType::STRING; }, "its type, STRING, is not supported"},
      {[&] { tensor(kW).sparsity = std::make_unique<tflite::SparsityParametersT>(); },
       "its sparse indices do not fit"},
      {[&] { Quantize(kW, TensorType::INT8, {}).details_type = 2; }, "quantized in blocks"},
      {[&] { tensor(kW).buffer = AddBuffer(BytesOf(std::vector<float>(6, NAN))); },
       "'w' holds nan"},
      {[&] { AddNode(Code::FAKE_QUANT, {kY}, "z"); }, "its width or its limits make no grid"},
      {[&] { AddNode(Code::MAX_POOL_2D, {kY}, "z"); }, "is [batch, 3], but must have 4 axes"},
      {[&] { AddNode(Code::PAD, {kY, AddInts({1, 1})}, "z"); }, "[1, 1] are not for [batch, 3]"},
      {[&] { Quantize(kW, TensorType::UINT8, {1}); }, "its weights are UINT8"},
      {fuse_tanh, "its fused activation, number 4, is not supported"},
  };
  const std::vector<uint8_t> intact = File();
  for (const auto& [damage, want] : cases) {
    model_ = *std::unique_ptr<tflite::ModelT>(tflite::GetModel(intact.data())->UnPack());
    damage();
    EXPECT_THAT(Error(), HasSubstr(want));
  }
}

TEST_F(TfliteTest, ADamagedFileIsRefusedOrRuns) {
  const int32_t image = AddNode(Code::RESHAPE, {kY, AddInts({-1, 3, 1, 1})}, "image");
  const int32_t filter = AddTensor("filter", {2, 3, 1, 1});
  tensor(filter).buffer = tensor(kW).buffer;
  const int32_t features = AddNode(Code::CONV_2D, {image, filter}, "features");
  last_node().builtin_options.Set(tflite::Conv2DOptionsT{.stride_w = 1, .stride_h = 2});
  AddNode(Code::REDUCE_MAX, {features, AddInts({1, 2})}, "max");
  const std::vector<uint8_t> intact = File();
  Must(Import(intact));

  int refused = 0;
  for (size_t i = 0; i < intact.size(); ++i) {
    for (const uint8_t byte : {0, 1, 4, 0xff}) {
      std::vector<uint8_t> file = intact;
      file[i] = byte;
      const Result<Graph> imported = Import(file, {.pinned = {{"batch", 1}}});
      refused += imported.ok() ? 0 : 1;
      if (imported.ok() && imported->values[0].shape == Shape{1, 2}) {
        EXPECT_NO_THROW(RunReference(*imported, {{1, 10}})) << i;
      }
    }
  }
  EXPECT_GT(refused, std::ssize(intact));
  EXPECT_THAT(ErrorOf(Import({intact.begin(), intact.begin() + 100})), HasSubstr("cut short"));
}

TEST_F(TfliteTest, ABackwardSliceThatStartsBeforeItsAxisIsEmpty) {
  const int32_t begins = AddInts({0, -3});
  AddNode(Code::STRIDED_SLICE, {kY, begins, AddInts({0, 0}), AddInts({1, -1})}, "z");
  last_node().builtin_options.Set(tflite::StridedSliceOptionsT{.end_mask = 3});
  EXPECT_THAT(Output(File()), ElementsAre(21));
  tensor(begins).buffer = AddBuffer(BytesOf<int32_t>({0, -4}));
  EXPECT_THAT(Error(), HasSubstr("is empty"));
}

}  // namespace
}  // namespace tare
