// models/serialize/serialize_test.cc has the faults that the host's writer can express.
#include "sdk/format/verify.h"

#include <cmath>
#include <memory>
#include <vector>

#include "sdk/arith/function.h"
#include "sdk/format/checksum.h"
#include "sdk/format/mapped_file.h"
#include "tests/support/draft.h"
#include "tests/support/results.h"

namespace tare::format {
namespace {

using draft::Draft;
using draft::WindowAxis;
using ::testing::HasSubstr;
using File = std::vector<std::byte>;

File Read(const char* path) {
  const MappedFile stored = Must(MappedFile::Open(path));
  return {stored.bytes().begin(), stored.bytes().end()};
}

// It has the integer operators of a classifier.
constexpr const char* kVersion1 = "sdk/format/testdata/v1.tare";
constexpr const char* kNarrowAndFloat = "sdk/format/testdata/v1_narrow_and_float.tare";
constexpr const char* kTransformer = "sdk/format/testdata/v1_transformer.tare";

draft::NodeT& FirstNode(Draft& model, draft::Op op) {
  for (const auto& node : model.nodes) {
    if (node->op.type == op) return *node;
  }
  throw std::runtime_error(std::string("no ") + EnumNameOp(op));
}

template <typename Op>
Op& First(Draft& model) {
  return *static_cast<Op*>(FirstNode(model, draft::OpUnionTraits<Op>::enum_value).op.value);
}

draft::TensorT& Input(Draft& model) { return *model.tensors[model.inputs[0]->tensor]; }

draft::TensorT& Operand(Draft& model, draft::Op op, size_t index) {
  return *model.tensors[FirstNode(model, op).inputs[index]];
}

draft::PreprocessingT& Preprocess(Draft& model) {
  auto& steps = model.inputs[0]->preprocessing = std::make_unique<draft::PreprocessingT>();
  steps->divisor = 255;
  steps->mean = {0, 0, 0};
  steps->deviation = {1, 1, 1};
  return *steps;
}

struct Fault {
  void (*plant)(Draft&);
  const char* message;
};

void ExpectRefused(StatusCode code, std::initializer_list<Fault> faults,
                   const char* path = kVersion1) {
  const File sound = Read(path);
  for (const Fault& fault : faults) {
    Draft model(sound);
    fault.plant(model);
    const Status status = Verify(model.ToFile()).status();
    EXPECT_THAT(ErrorOf(status), HasSubstr(fault.message));
    EXPECT_EQ(status.code(), code) << fault.message;
  }
}

TEST(DamageTest, EveryTruncationBitFlipAndExtraByteIsRefused) {
  for (const char* path : {kVersion1, kNarrowAndFloat}) {
    SCOPED_TRACE(path);
    File file = Read(path);
    Must(Verify(file));
    for (size_t size = 0; size < file.size(); ++size) {
      // A copy, so that ASan sees a read past the cut.
      const File start(file.data(), file.data() + size);
      ASSERT_EQ(Verify(start).status().code(), StatusCode::kInvalidModel) << "size " << size;
    }
    for (size_t bit = 0; bit < 8 * file.size(); ++bit) {
      file[bit / 8] ^= std::byte{1} << (bit % 8);
      ASSERT_EQ(Verify(file).status().code(), StatusCode::kInvalidModel) << "bit " << bit;
      file[bit / 8] ^= std::byte{1} << (bit % 8);
    }
    file.emplace_back();
    EXPECT_THAT(ErrorOf(Verify(file)), HasSubstr("its checksum does not match); copy or write"));
  }
}

// Moves a vector on by four bytes, and leaves it one element.
void Misalign(File& file, const void* table, flatbuffers::voffset_t field) {
  auto* offset =
      const_cast<uint8_t*>(static_cast<const flatbuffers::Table*>(table)->GetAddressOf(field));
  const auto moved = flatbuffers::ReadScalar<uint32_t>(offset) + 4;
  flatbuffers::WriteScalar(offset, moved);
  flatbuffers::WriteScalar<uint32_t>(offset + moved, 1);
  Seal(file);
}

TEST(DamageTest, AVectorMustBeAlignedForItsElements) {
  File file = Read(kVersion1);
  Misalign(file, schema::GetModel(file.data())->self_test(), schema::SelfTest::VT_DIGESTS);
  EXPECT_THAT(ErrorOf(Verify(file)), HasSubstr("its self-test is not aligned"));
  Misalign(file, schema::GetModel(file.data())->buffers()->Get(0), schema::Buffer::VT_DATA);
  EXPECT_THAT(ErrorOf(Verify(file)), HasSubstr("a buffer is not aligned"));
}

TEST(NewerFileTest, NamesTheOperatorBeforeTheTensorsThatCameWithIt) {
  Draft model(Read(kVersion1));
  model.tensors[0]->type = draft::ElementType::Int64;
  File file = model.ToFile();
  const auto* node =
      reinterpret_cast<const flatbuffers::Table*>(schema::GetModel(file.data())->nodes()->Get(1));
  *const_cast<uint8_t*>(node->GetAddressOf(schema::Node::VT_OP_TYPE)) = 200;
  Seal(file);
  const Status status = Verify(file).status();
  EXPECT_EQ(status.code(), StatusCode::kUnsupported);
  EXPECT_EQ(status.message(), "node '/a/Conv': its operator, number 200, is unknown; update Tare");
}

TEST(NewerFileTest, NamesWhatElseIsUnknown) {
  ExpectRefused(
      StatusCode::kUnsupported,
      {
          {[](Draft& m) { *m.header = {0, 3}; },
           "format version 3, and this Tare reads up to version 2"},
          {[](Draft& m) { Input(m).bits = 1; }, "its type, number 0 with 1 bits, is unknown"},
          {[](Draft& m) { First<draft::LookupTableT>(m).expression[0] = {99, 0, 0, 0}; },
           "its function, number 99, is unknown"},
          {[](Draft& m) { Preprocess(m).fit = draft::Fit{3}; }, "unknown fit or interpolation"},
      });
}

TEST(MeaningTest, RefusesIndicesAndSizesOfTensors) {
  ExpectRefused(
      StatusCode::kInvalidModel,
      {
          {[](Draft& m) { m.buffers.pop_back(); }, "does not exist; the file was written wrongly"},
          {[](Draft& m) { m.dimensions.clear(); }, "an axis or a dimension that does not exist"},
          {[](Draft& m) { Input(m).named_axes.emplace_back(4, 0); }, "names an axis"},
          {[](Draft& m) { Input(m).shape.resize(7, 1); }, "too many axes"},
          {[](Draft& m) { Input(m).shape[1] = -3; }, "or an empty one"},
          {[](Draft& m) { m.nodes[0]->output = UINT32_MAX; }, "or writes one that is"},
          {[](Draft& m) { m.outputs[0]->tensor = UINT32_MAX; }, "is no activation"},
          // Each of these products wraps around to 0, in 32 bits or in 64.
          {[](Draft& m) { m.AddInput({1 << 16, 1 << 16}, {}); }, "2^31 elements or more"},
          {[](Draft& m) { m.AddInput(draft::Shape(4, 1 << 16), {}); }, "2^31 elements or more"},
          {[](Draft& m) { m.AddConstant(draft::ElementType::Float32, {1 << 30}, File(1)); },
           "does not fit its 1 bytes"},
          {[](Draft& m) {
             m.AddConstant(draft::ElementType::Int8, draft::Shape(4, 1 << 16), File(1));
           },
           "does not fit its 1 bytes"},
          {[](Draft& m) { m.AddConstant(draft::ElementType::Bool, {1}, File(1, std::byte{2})); },
           "a boolean that is neither 0 nor 1"},
          {[](Draft& m) { *m.buffers[0] = {.offset = 64, .size = UINT64_MAX}; },
           "a buffer lies outside it"},
          {[](Draft& m) { *m.buffers[0] = {.offset = UINT64_MAX - 63, .size = 64}; },
           "a buffer lies outside it"},
      });
}

TEST(MeaningTest, RefusesWhatAnAppCouldNotAddressOrPreprocess) {
  ExpectRefused(
      StatusCode::kInvalidModel,
      {
          {[](Draft& m) { m.outputs.clear(); }, "the model has no output"},
          {[](Draft& m) { m.inputs[0]->name += '\0'; }, "input 'image...' has a NUL in its name"},
          {[](Draft& m) { m.dimensions[1]->name = "batch"; }, "dimension 'batch' is there twice"},
          {[](Draft& m) { m.dimensions[0]->default_size = -1; }, "'batch' has a negative size"},
          {[](Draft& m) { Preprocess(m).divisor = 0; }, "input 'image': the divisor"},
          {[](Draft& m) { Preprocess(m).mean[2] = INFINITY; }, "three finite numbers"},
          {[](Draft& m) { Preprocess(m).mean.pop_back(); }, "three finite numbers"},
          {[](Draft& m) { Preprocess(m).deviation[1] = NAN; }, "three positive numbers"},
          {[](Draft& m) { Preprocess(m).resize = -1; }, "a negative size"},
      });
}

TEST(MeaningTest, RefusesAttributesThatDoNotFit) {
  ExpectRefused(
      StatusCode::kInvalidModel,
      {
          {[](Draft& m) { First<draft::ConvT>(m).groups = 0; }, "0 groups do not divide"},
          {[](Draft& m) {
             First<draft::ConvT>(m).bounds = std::make_unique<draft::Bounds>(0, NAN);
           },
           "its bounds are empty"},
          {[](Draft& m) {
             *First<draft::MaxPoolT>(m).window = {{2, 1, 1 << 16, 0, 0}, {1, 1, 1, 0, 0}};
           },
           "window is empty or too large"},
          {[](Draft& m) {
             *First<draft::MaxPoolT>(m).window = {{1 << 16, 1, 1, 0, 0}, {1 << 16, 1, 1, 0, 0}};
           },
           "its window is too large"},
          {[](Draft& m) { First<draft::MeanT>(m).axes = {2, 1}; }, "[2, 1] are not distinct axes"},
          {[](Draft& m) { First<draft::ConcatT>(m).axis = -1; }, "has no axis -1"},
          {[](Draft& m) { First<draft::PadT>(m).before[0] = -1; }, "is negative"},
          {[](Draft& m) { First<draft::PadT>(m).value = NAN; }, "it pads with NaN"},
          {[](Draft& m) { First<draft::TransposeT>(m).permutation = {0, 1, 1, 2}; },
           "[0, 1, 1, 2] is no permutation"},
          {[](Draft& m) { First<draft::LookupTableT>(m).expression.resize(4097); },
           "has 4097 entries"},
          {[](Draft& m) { First<draft::LookupTableT>(m).expression[0] = {/*add*/ 2, 0, 0, 0}; },
           "not yet computed"},
          {[](Draft& m) { m.buffers[*Operand(m, draft::Op::Softmax, 1).buffer]->data[7] = 1; },
           "holds no exponentials"},
      });
}

// Both inputs have a scale of 1.
Status VerifyBinary(const auto& op, float output_scale) {
  Draft model;
  const uint32_t x = model.AddInput({1}, AffineParams{});
  model.AddOutput(model.AddNode(op, {x, x}, /*rank=*/1, AffineParams{output_scale}));
  return Verify(model.ToFile()).status();
}

// The intervals are those that XNNPACK's microparams-init.c asserts.
TEST(MeaningTest, RefusesWhatATransformersKernelsCannotTake) {
  using enum draft::Op;
  ExpectRefused(
      StatusCode::kInvalidModel,
      {
          {[](Draft& m) { m.inputs[0]->index_limit = -1; }, "has a negative limit"},
          {[](Draft& m) { First<draft::FullyConnectedT>(m).dynamic.reset(); },
           "neither quantized, nor quantized by rows"},
          {[](Draft& m) { Operand(m, FullyConnected, 1).scales.resize(1); },
           "a scale for each row"},
          {[](Draft& m) { Operand(m, Embedding, 1).scales.resize(1); }, "a scale for each row"},
          {[](Draft& m) { First<draft::NormalizeT>(m).epsilon = -1; }, "its epsilon is negative"},
          {[](Draft& m) { First<draft::PairwiseT>(m).function = 0; }, "take two operands"},
          {[](Draft& m) { First<draft::PositionsT>(m).axis = 6; }, "has no axis 6"},
          {[](Draft& m) { FirstNode(m, MatMul).inputs[1] = m.inputs[0]->tensor; },
           "have no matrix product"},
      },
      kTransformer);
}

// The last type is the output's.
Status VerifyTypes(const auto& op, std::vector<draft::ElementType> types) {
  Draft model;
  std::vector<uint32_t> inputs;
  while (inputs.size() + 1 < types.size()) inputs.push_back(model.AddInput({1}, {}));
  model.AddOutput(model.AddNode(op, inputs, /*rank=*/1, {}));
  for (uint32_t i = 0; i < types.size(); ++i) model.SetType(i, types[i]);
  return Verify(model.ToFile()).status();
}

// A kernel that took one of these would read or write elements of the wrong size.
TEST(MeaningTest, RefusesTypesThatDoNotFit) {
  using enum draft::ElementType;
  const draft::CompareT less{.function = static_cast<uint8_t>(Function::kLess)};
  EXPECT_TRUE(VerifyTypes(less, {Int64, Int64, Bool}).ok());
  EXPECT_TRUE(VerifyTypes(draft::SelectT(), {Bool, Int16, Int16, Int16}).ok());
  for (const auto& [status, message] : {
           std::pair{VerifyTypes(less, {Int64, Int32, Bool}), "it mixes int64 and int32"},
           {VerifyTypes(less, {Int64, Int64, Int64}), "but must be bool"},
           {VerifyTypes(draft::SelectT(), {Int32, Int16, Int16, Int16}),
            "its condition cannot be int32"},
           {VerifyTypes(draft::SelectT(), {Bool, Int16, Int8, Int16}), "it mixes int16 and int8"},
           {VerifyTypes(draft::IntegerArithmeticT(), {Float32, Float32, Float32}),
            "not supported on float32"},
           {VerifyTypes(draft::AddT(), {Int8, Int8, Int8}), "not supported on int8"},
           {VerifyTypes(draft::ConcatT(), {Int64, Int8, Int64}), "it mixes int64 and int8"},
           {VerifyTypes(draft::GatherT(), {Float32, Float32, Float32}),
            "its indices cannot be float32"},
           {VerifyTypes(draft::GatherT(), {Int64, Int8, Float32}), "is float32, but must be int8"},
           {VerifyTypes(draft::ScanT(), {Int32, Int64}), "is int64, but must be int32"},
           {VerifyTypes(draft::ArgMaxT(), {Float32, Int32}), "but must be int64"},
       }) {
    EXPECT_THAT(ErrorOf(status), HasSubstr(message));
  }
}

TEST(MigrationTest, RefusesTensorsThatDoNotExist) {
  ExpectRefused(
      StatusCode::kInvalidModel,
      {
          {[](Draft& m) { m.inputs[0]->tensor = UINT32_MAX; }, "a tensor that does not exist"},
          {[](Draft& m) { FirstNode(m, draft::Op::Gather).inputs[0] = UINT32_MAX; },
           "a tensor that does not exist"},
          {[](Draft& m) { FirstNode(m, draft::Op::Gather).inputs.clear(); }, "it has 0 inputs"},
      },
      kTransformer);
}

TEST(LimitsTest, TakesExactlyTheRatiosThatXnnpackAsserts) {
  const auto expect_interval = [](const auto& op, float least, float past_most) {
    const auto verify = [&](float scale) { return VerifyBinary(op, scale); };
    EXPECT_TRUE(verify(1 / least).ok());
    EXPECT_THAT(ErrorOf(verify(std::nextafter(1 / least, INFINITY))), HasSubstr("is below 2^-1"));
    EXPECT_TRUE(verify(std::nextafter(1 / past_most, INFINITY)).ok());
    EXPECT_THAT(ErrorOf(verify(1 / past_most)), HasSubstr("is not below 2^8"));
  };
  expect_interval(draft::AddT(), 0x1p-10f, 0x1p8f);
  expect_interval(draft::SubtractT(), 0x1p-10f, 0x1p8f);
  expect_interval(draft::MultiplyT(), 0x1p-16f, 0x1p8f);
}

Status VerifyMaxPool(int32_t height, const WindowAxis& axis) {
  Draft model;
  const uint32_t x = model.AddInput({1, height, 1, 1}, AffineParams{});
  draft::MaxPoolT op;
  op.window = std::make_unique<draft::Window>(axis, WindowAxis{1, 1, 1, 0, 0});
  model.AddOutput(model.AddNode(std::move(op), {x}, 4, AffineParams{}));
  return Verify(model.ToFile()).status();
}

TEST(LimitsTest, FindsAWindowOfPaddingWhereCountingItsTapsDoes) {
  for (int32_t code = 0; code < 3 * 3 * 3 * 4 * 6 * 6; ++code) {
    auto digit = [rest = code](int32_t base) mutable {
      return std::exchange(rest, rest / base) % base;
    };
    const int32_t height = digit(3) + 1;
    const tare::WindowAxis axis{digit(3) + 1, digit(3) + 1, digit(4) + 1, digit(6), digit(6)};
    bool valid = axis.OutputSize(height) > 0;
    for (int64_t i = 0; i < axis.OutputSize(height); ++i) valid &= axis.TapsInside(i, height) > 0;
    const WindowAxis stored{axis.size, axis.stride, axis.dilation, axis.pad_before, axis.pad_after};
    ASSERT_EQ(VerifyMaxPool(height, stored).ok(), valid) << code;
  }
  // Counting would take 2^47 steps.
  EXPECT_TRUE(VerifyMaxPool(INT32_MAX, {1 << 16, 1, 1, 0, 0}).ok());
}

}  // namespace
}  // namespace tare::format
