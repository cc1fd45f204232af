#include "calib/qat/checkpoint/checkpoint.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <vector>

#include "calib/qat/checkpoint/checkpoint_generated.h"
#include "calib/qat/checkpoint/envelope.h"
#include "tests/support/results.h"
#include "tests/support/test_files.h"

namespace tare {
namespace {

namespace fs = std::filesystem;
namespace schema = checkpoint_schema;
using testing::HasSubstr;

const Origin kOrigin = {"model", "data", "seed = 0\n[weights]\nbits = 4\n"};

template <typename T>
at::Tensor Make(at::IntArrayRef shape, const std::vector<T>& values) {
  at::Tensor tensor = at::empty(shape, c10::CppTypeToScalarType<T>::value);
  std::ranges::copy(values, tensor.data_ptr<T>());
  return tensor;
}

// What testdata/version1.ckpt holds.
Checkpoint Example() {
  return {kOrigin,
          5'000'000'000,
          {{"bool", Make<bool>({2}, {true, false})},
           {"empty", Make<float>({2, 0}, {})},
           {"float32", Make<float>({2, 3}, {1, 2, 3, 4, 5, 0.1f})},
           {"float64", Make<double>({}, {0.1})},
           {"int32", Make<int32_t>({1}, {-70000})},
           {"int64", Make<int64_t>({1}, {int64_t{1} << 40})},
           {"int8", Make<int8_t>({3}, {-128, 0, 127})}}};
}

void ExpectExample(const Checkpoint& checkpoint) {
  const Checkpoint want = Example();
  EXPECT_EQ(checkpoint.steps, want.steps);
  EXPECT_EQ(checkpoint.state.size(), want.state.size());
  for (const auto& [name, tensor] : want.state) {
    EXPECT_EQ(checkpoint.state.at(name).scalar_type(), tensor.scalar_type()) << name;
    EXPECT_TRUE(checkpoint.state.at(name).equal(tensor)) << name;
  }
}

class CheckpointTest : public testing::Test {
 protected:
  std::string BytesOf(const Checkpoint& checkpoint) const {
    Must(WriteCheckpoint(checkpoint, path_));
    return ReadBytes(path_);
  }
  std::string ErrorOfReading(std::string_view bytes) const {
    WriteBytes(path_, bytes);
    return ErrorOf(ReadCheckpoint(path_, kOrigin));
  }

  const fs::path path_ = MakeTestFolder() / "run.ckpt";
};

TEST_F(CheckpointTest, ReadsWhatWasWritten) {
  Must(WriteCheckpoint(Example(), path_));
  ExpectExample(Must(ReadCheckpoint(path_, kOrigin)));
}

// The file was assembled from docs/reference/formats.md, with flatc and Python's zlib.
// Never write it again.
TEST_F(CheckpointTest, ReadsVersion1) {
  ExpectExample(Must(ReadCheckpoint("calib/qat/checkpoint/testdata/version1.ckpt", kOrigin)));
}

TEST_F(CheckpointTest, EqualValuesGiveEqualBytesWhateverTheirStrides) {
  Checkpoint transposed = Example();
  transposed.state["float32"] = Make<float>({3, 2}, {1, 4, 2, 5, 3, 0.1f}).requires_grad_().t();
  EXPECT_EQ(BytesOf(transposed), BytesOf(Example()));
}

TEST_F(CheckpointTest, ARefusedTensorLeavesTheOldFile) {
  Checkpoint checkpoint = Example();
  const std::string before = BytesOf(checkpoint);
  for (const at::Tensor& tensor : {at::Tensor(), at::empty({1}, at::kHalf)}) {
    checkpoint.state["odd"] = tensor;
    EXPECT_THAT(ErrorOf(WriteCheckpoint(checkpoint, path_)), HasSubstr("tensor 'odd' is"));
    EXPECT_EQ(ReadBytes(path_), before);
  }
}

TEST_F(CheckpointTest, NoticesEveryTruncationAndEveryChangedByte) {
  const std::string whole = BytesOf(Example());
  for (size_t i = 1; i < whole.size(); ++i) {
    EXPECT_THAT(ErrorOfReading(whole.substr(0, i)), HasSubstr("is truncated")) << i;
  }
  for (size_t i = 0; i < whole.size(); ++i) {
    std::string changed = whole;
    changed[i] ^= 4;
    const char* want = "run.ckpt: the checkpoint is damaged";
    if (i < 24) want = "restore a copy";
    if (i < 12) want = "resume it with the newer Tare";
    if (i < 8) want = "this is not a checkpoint";
    EXPECT_THAT(ErrorOfReading(changed), HasSubstr(want)) << i;
  }
  EXPECT_THAT(ErrorOfReading(whole + '\0'), HasSubstr("is damaged"));
  EXPECT_THAT(ErrorOfReading(""), HasSubstr("run.ckpt: the file is empty"));
}

TEST_F(CheckpointTest, DoesNotTrustAHeaderForItsChecksum) {
  const struct {
    const char* why;
    int type;
    std::vector<int64_t> shape;
    const char* want;
  } cases[] = {
      {"fits", 0, {2}, "(no error)"},
      {"unknown type", 6, {2}, "tensor 'x' is malformed"},
      {"beyond the file", 0, {3}, "tensor 'x' is malformed"},
      {"negative", 0, {-1, -2}, "tensor 'x' is malformed"},
      {"wraps around to 8 bytes", 0, {(int64_t{1} << 62) + 2}, "tensor 'x' is malformed"},
      {"short of the file", 0, {1}, "bytes follow its last tensor"},
  };
  const std::vector<std::byte> zeros(8);
  const std::vector<envelope::Bytes> tensors = {zeros};
  for (const auto& c : cases) {
    flatbuffers::FlatBufferBuilder builder;
    const std::vector entries = {schema::CreateTensorDirect(
        builder, "x", static_cast<schema::ElementType>(c.type), &c.shape)};
    builder.Finish(
        schema::CreateHeaderDirect(builder, "model", "data", kOrigin.recipe.c_str(), 1, &entries));
    Must(envelope::Write(
        path_, std::as_bytes(std::span(builder.GetBufferPointer(), builder.GetSize())), tensors));
    EXPECT_THAT(ErrorOf(ReadCheckpoint(path_, kOrigin)), HasSubstr(c.want)) << c.why;
  }
  Must(envelope::Write(path_, zeros, {}));
  EXPECT_THAT(ErrorOf(ReadCheckpoint(path_, kOrigin)), HasSubstr("its header is malformed"));
}

TEST_F(CheckpointTest, SaysWhatDiffersInTheOrigin) {
  const struct {
    Origin origin;
    const char* want;
  } cases[] = {
      {{"other", "data", kOrigin.recipe}, "a different model"},
      {{"model", "other", kOrigin.recipe}, "different data"},
      {{"model", "other", "seed = 1\n"}, "recipe: line 1 was 'seed = 0' and is now 'seed = 1'"},
      {{"model", "data", "seed = 0\n[weights]\nbits = 8\n"},
       "line 3, under [weights], was 'bits = 4' and is now 'bits = 8'"},
      {{"model", "data", kOrigin.recipe + "[[rule]]\n"}, "was nothing and is now '[[rule]]'"},
  };
  Must(WriteCheckpoint(Example(), path_));
  for (const auto& c : cases) {
    EXPECT_THAT(ErrorOf(ReadCheckpoint(path_, c.origin)), HasSubstr(c.want));
  }
}

// Workers write one before the first step, which may then run out of memory.
TEST_F(CheckpointTest, OneOfNoStepMayBeReplaced) {
  Checkpoint checkpoint = Example();
  WriteBytes(path_, BytesOf(checkpoint));
  EXPECT_FALSE(IsCheckpointOfNoStep(path_));
  checkpoint.steps = 0;
  WriteBytes(path_, BytesOf(checkpoint));
  EXPECT_TRUE(IsCheckpointOfNoStep(path_));
  Must(CheckCheckpointPath(path_));
}

TEST_F(CheckpointTest, OverwritesNothingButAFinishedCheckpoint) {
  Must(CheckCheckpointPath(path_));
  EXPECT_TRUE(fs::is_empty(path_.parent_path()));
  EXPECT_THAT(ErrorOf(CheckCheckpointPath(path_, /*resume=*/true)), HasSubstr("no checkpoint"));
  Checkpoint checkpoint = Example();
  WriteBytes(path_, BytesOf(checkpoint));
  EXPECT_THAT(ErrorOf(CheckCheckpointPath(path_)), HasSubstr("pass --resume"));
  Must(CheckCheckpointPath(path_, /*resume=*/true));
  checkpoint.finished = true;
  for (const std::string& bytes : {BytesOf(checkpoint), std::string()}) {
    WriteBytes(path_, bytes);
    Must(CheckCheckpointPath(path_));
  }
  WriteBytes(path_, "TARE is my project");
  EXPECT_THAT(ErrorOf(CheckCheckpointPath(path_)), HasSubstr("training would overwrite it"));
  EXPECT_THAT(ErrorOf(CheckCheckpointPath(path_.parent_path())), HasSubstr("it is a folder"));
  EXPECT_THAT(ErrorOf(CheckCheckpointPath(path_.parent_path() / "missing/run.ckpt")),
              HasSubstr("does not exist"));
}

}  // namespace
}  // namespace tare
