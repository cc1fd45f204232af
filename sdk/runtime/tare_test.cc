#include <array>
#include <cmath>
#include <thread>
#include <vector>

#include "sdk/base/testing.h"
#include "sdk/format/checksum.h"
#include "sdk/format/mapped_file.h"
#include "sdk/format/reader.h"
#include "sdk/runtime/tare_cc.h"

namespace tare {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// y = [x0 + 2 x1 + 3 x2 + 10, -x0], for x of shape [batch, 3]. x has a scale of
// 0.5, and y a scale of 1 and a zero point of 5.
std::vector<std::byte> LinearModel(uint32_t version = format::kVersion) {
  flatbuffers::FlatBufferBuilder builder;
  const auto buffer = [&](const auto& elements) {
    builder.ForceVectorAlignment(sizeof(elements), 1, format::kBufferAlignment);
    return schema::CreateBuffer(
        builder,
        builder.CreateVector(reinterpret_cast<const uint8_t*>(&elements), sizeof(elements)));
  };
  const std::vector buffers{buffer(std::array<int8_t, 6>{1, 2, 3, -1, 0, 0}),
                            buffer(std::array<int32_t, 2>{20, 0})};
  const std::vector<schema::NamedAxis> batch{{0, 0}};
  const auto activation = [&](int32_t columns, float scale, int32_t zero_point) {
    const std::vector shape{1, columns};
    const std::vector scales{scale};
    return schema::CreateTensorDirect(builder, "", schema::ElementType::Int8, 8, &shape, &batch,
                                      &scales, zero_point);
  };
  const std::vector weights_shape{2, 3};
  const std::vector weight_scales{1.0f, 1.0f};
  const std::vector bias_shape{2};
  const std::vector tensors{
      activation(3, 0.5f, 0),
      schema::CreateTensorDirect(builder, "w", schema::ElementType::Int8, 8, &weights_shape,
                                 nullptr, &weight_scales, 0, 0),
      schema::CreateTensorDirect(builder, "b", schema::ElementType::Int32, 32, &bias_shape, nullptr,
                                 nullptr, 0, 1),
      activation(2, 1, 5),
  };
  const std::vector<uint32_t> operands{0, 1, 2};
  const std::vector nodes{schema::CreateNodeDirect(builder, "linear", schema::Op::FullyConnected,
                                                   schema::CreateFullyConnected(builder).Union(),
                                                   &operands, 3)};
  const std::vector dimensions{schema::CreateDimensionDirect(builder, "batch", 1)};
  const std::vector inputs{schema::CreatePortDirect(builder, "x", 0)};
  const std::vector outputs{schema::CreatePortDirect(builder, "y", 3)};
  const std::vector<flatbuffers::Offset<schema::Property>> metadata;
  const schema::Header header(0, version);
  schema::FinishModelBuffer(
      builder, schema::CreateModelDirect(builder, &header, &dimensions, &tensors, &nodes, &inputs,
                                         &outputs, &metadata, &buffers));
  const auto built = std::as_bytes(std::span(builder.GetBufferPointer(), builder.GetSize()));
  std::vector<std::byte> file(built.begin(), built.end());
  format::Seal(file);
  return file;
}

std::vector<float> Compute(Context& context, const std::vector<float>& x) {
  Must(context.SetInput("x", x));
  Must(context.Run());
  std::vector<float> y(context.output(0)->element_count);
  Must(context.GetOutput("y", y));
  return y;
}

class RuntimeTest : public testing::Test {
 protected:
  std::vector<std::byte> file_ = LinearModel();
  // The model is freed at once: its context must not mind.
  Context context_ = Must(Context::Create(Must(Model::LoadMemory(file_))));
};

TEST_F(RuntimeTest, TakesAndGivesFloatsOrCodes) {
  EXPECT_THAT(Compute(context_, {1, 2, 3}), ElementsAre(24, -1));
  EXPECT_THAT(Compute(context_, {INFINITY, 0, -INFINITY}), ElementsAre(-118, -64))
      << "x is [63.5, 0, -64], and both results are ties";

  Must(context_.SetInput("x", std::array<int8_t, 3>{2, 4, 6}));
  Must(context_.Run());
  std::array<int8_t, 2> codes{};
  Must(context_.GetOutput("y", codes));
  EXPECT_THAT(codes, ElementsAre(29, 4));
}

TEST_F(RuntimeTest, DescribesItsTensorsAndFollowsAResize) {
  const tare_tensor* y = context_.output(0);
  EXPECT_STREQ(y->name, "y");
  EXPECT_EQ(y->type, TARE_INT8);
  EXPECT_EQ(y->zero_point, 5);
  EXPECT_EQ(context_.input(0)->scale, 0.5f);
  EXPECT_EQ(context_.input(1), nullptr);

  for (const size_t batch : {64, 1, 5}) {
    Must(context_.Resize({{{"batch", batch}}}));
    EXPECT_THAT(std::vector(y->shape, y->shape + y->rank), ElementsAre(batch, 2));
    EXPECT_THAT(ErrorOf(context_.Run()), HasSubstr("input 'x' has no value"));
    std::vector<float> x(3 * batch);
    x[x.size() - 3] = 7;
    EXPECT_EQ(Compute(context_, x).back(), -7);
  }
}

TEST_F(RuntimeTest, ExplainsMisuseAndStaysUsable) {
  std::vector<float> y(2);
  EXPECT_THAT(ErrorOf(context_.GetOutput("y", y)), HasSubstr("run first"));
  EXPECT_THAT(ErrorOf(context_.SetInput("z", y)), HasSubstr("no input 'z'; it has 'x'"));
  EXPECT_THAT(ErrorOf(context_.SetInput("x", y)), HasSubstr("3 elements, but the buffer has 2"));
  EXPECT_THAT(ErrorOf(context_.SetInput("x", std::vector<float>{0, NAN, 0})), HasSubstr("NaN"));
  EXPECT_THAT(ErrorOf(context_.Resize({{{"rows", 2}}})), HasSubstr("it has 'batch'"));
  EXPECT_THAT(ErrorOf(context_.Resize({{{"batch", 0}}})), HasSubstr("is 0"));
  EXPECT_THAT(ErrorOf(context_.Resize({{{"batch", SIZE_MAX}}})), HasSubstr("2^31 elements"));
  EXPECT_EQ(tare_context_run(nullptr), TARE_INVALID_ARGUMENT);
  EXPECT_THAT(Compute(context_, {1, 2, 3}), ElementsAre(24, -1));
}

TEST_F(RuntimeTest, OneModelServesManyThreads) {
  const Model model = Must(Model::LoadMemory(file_));
  std::array<std::vector<float>, 4> results;
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (size_t i = 0; i < results.size(); ++i) {
      threads.emplace_back([&, i] {
        Context context = Must(Context::Create(model, /*threads=*/2));
        results[i] = Compute(context, {static_cast<float>(i), 0, 0});
      });
    }
  }
  for (int i = 0; i < 4; ++i) EXPECT_THAT(results[i], ElementsAre(10 + i, -i));
}

// It has every operator of that version.
constexpr const char* kVersion1 = "sdk/format/testdata/v1.tare";

TEST(SelfTestTest, PassesForVersion1AndKeepsTheCallersSizes) {
  Context context = Must(Context::Create(Must(Model::LoadFile(kVersion1))));
  Must(context.Resize({{{"batch", 3}, {"height", 12}}}));
  Must(context.SelfTest());
  ASSERT_EQ(context.input(0)->element_count, 3 * 3 * 12 * 8);
  Must(context.SetInput("image", std::vector<float>(context.input(0)->element_count)));
  Must(context.Run());
}

// Narrow layers lead from "codes" to "exact", and float and narrow ones from "real" to "near".
constexpr const char* kNarrowAndFloat = "sdk/format/testdata/v1_narrow_and_float.tare";

TEST(SelfTestTest, PassesForNarrowAndFloatLayers) {
  Must(Must(Context::Create(Must(Model::LoadFile(kNarrowAndFloat)))).SelfTest());
}

TEST(SelfTestTest, NamesAnOutputThatIsPastItsTolerance) {
  const format::MappedFile stored = Must(format::MappedFile::Open(kNarrowAndFloat));
  std::vector<std::byte> file(stored.bytes().begin(), stored.bytes().end());
  const schema::Model& model = *schema::GetModel(file.data());
  const format::Layer last(model, *model.nodes()->Get(model.nodes()->size() - 1));
  auto& bias = const_cast<float&>(last.constant<float>(format::Layer::kBias)[0]);
  const auto after_adding_tolerances = [&](float count) {
    bias += count * model.outputs()->Get(1)->tolerance().value();
    format::Seal(file);
    return Must(Context::Create(Must(Model::LoadMemory(file)))).SelfTest();
  };
  Must(after_adding_tolerances(0.5f));
  EXPECT_THAT(ErrorOf(after_adding_tolerances(1)), HasSubstr("output 'near' fails the self-test"));
}

TEST(FloatPortTest, SaysItsTypeAndTakesNoCodes) {
  Context context = Must(Context::Create(Must(Model::LoadFile(kNarrowAndFloat))));
  EXPECT_EQ(context.input(1)->type, TARE_FLOAT32);
  EXPECT_EQ(context.output(1)->type, TARE_FLOAT32);
  std::vector<int8_t> codes(context.input(1)->element_count);
  EXPECT_THAT(ErrorOf(context.SetInput("real", codes)), HasSubstr("input 'real' is float"));
  EXPECT_THAT(ErrorOf(context.GetOutput("near", codes)), HasSubstr("use TARE_FLOAT32"));
}

TEST(SelfTestTest, NamesTheFirstNodeThatComputesOtherBytes) {
  const format::MappedFile stored = Must(format::MappedFile::Open(kVersion1));
  std::vector<std::byte> file(stored.bytes().begin(), stored.bytes().end());
  const schema::Model& model = *schema::GetModel(file.data());
  const format::Layer conv(model, *model.nodes()->Get(1));
  auto& weight = const_cast<int8_t&>(conv.constant<int8_t>(format::Layer::kWeights)[0]);
  weight = static_cast<int8_t>(weight < 0 ? 127 : -127);
  format::Seal(file);

  const Status status = Must(Context::Create(Must(Model::LoadMemory(file)))).SelfTest();
  EXPECT_EQ(status.code(), StatusCode::kSelfTestFailed);
  EXPECT_THAT(status.message(), HasSubstr("node '/a/Conv' fails the self-test"));
}

TEST_F(RuntimeTest, AModelWithoutASelfTestDoesNotPassIt) {
  EXPECT_EQ(context_.SelfTest().code(), StatusCode::kUnsupported);
}

TEST(LoadTest, RefusesEveryTruncationAndBitFlip) {
  std::vector<std::byte> file = LinearModel();
  for (size_t size = 1; size < file.size(); ++size) {
    const std::vector<std::byte> start(file.begin(), file.begin() + static_cast<ptrdiff_t>(size));
    EXPECT_EQ(Model::LoadMemory(start).status().code(), StatusCode::kInvalidModel) << size;
  }
  for (size_t bit = 0; bit < 8 * file.size(); ++bit) {
    file[bit / 8] ^= std::byte{1} << (bit % 8);
    EXPECT_EQ(Model::LoadMemory(file).status().code(), StatusCode::kInvalidModel) << bit;
    file[bit / 8] ^= std::byte{1} << (bit % 8);
  }
}

TEST(LoadTest, NamesANewerVersionAndAMissingFile) {
  EXPECT_THAT(ErrorOf(Model::LoadMemory(LinearModel(99))), HasSubstr("format version 99"));
  EXPECT_THAT(ErrorOf(Model::LoadFile("absent.tare")), HasSubstr("absent.tare: cannot read it"));
}

}  // namespace
}  // namespace tare
