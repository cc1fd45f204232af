#include <array>
#include <memory>
#include <new>
#include <vector>

#include "tare/tare_cc.h"
#include "tests/support/device_models.h"
#include "tests/support/fusion_case.h"
#include "tests/support/heap_watch.h"
#include "tests/support/results.h"

namespace tare::test {
namespace {

using draft::Draft;
using ::testing::Each;
using ::testing::HasSubstr;
using File = std::vector<std::byte>;

// One convolution of ones, of [1, height, width, channels]. The height is dimension "d0".
Draft ConvModel(const draft::Grid& grid, int32_t height, int32_t width, int32_t channels,
                int32_t groups, int32_t side) {
  Draft model;
  const uint32_t x = model.AddInput({1, 1, width, channels}, grid);
  model.NameAxis(x, 1, height);
  model.AddOutput(AddConv(model, x, channels, groups, side));
  return model;
}

std::vector<float> Compute(Context& context, float input, size_t output = 0) {
  Must(context.SetInput("t0", std::vector(context.input(0)->element_count, input)));
  Must(context.Run());
  std::vector<float> values(context.output(output)->element_count);
  Must(context.GetOutput(context.output(output)->name, values));
  return values;
}

class MemoryTest : public testing::Test {
 protected:
  // The first load studies the CPU, and the first exception the program. Both keep what they find.
  static void SetUpTestSuite() {
    Must(Model::LoadFile(kVersion1));
    EXPECT_THROW(throw std::bad_alloc(), std::bad_alloc);
  }
};

TEST_F(MemoryTest, RunningAllocatesNothingFromTheFirstRunOn) {
  const std::vector<float> zeros(10'000);
  std::vector<float> values(10'000);
  std::vector<int8_t> codes(10'000);
  for (const char* path : {kVersion1, kNarrowAndFloat, kSamplingAndDecoding, kTransformer}) {
    for (const size_t threads : {1, 3}) {
      const HeapWatch setting_up;
      Context context = Must(Context::Create(Must(Model::LoadFile(path)), threads));
      ASSERT_GT(setting_up.allocations(), 100) << "the count is blind";

      const HeapWatch running;
      for (size_t i = 0; const tare_tensor* x = context.input(i); ++i) {
        Must(context.SetInput(x->name, {zeros.data(), x->element_count}));
        if (x->type == TARE_INT8) Must(context.SetInput(x->name, {codes.data(), x->element_count}));
      }
      Must(context.Run());
      Must(context.Profile());
      for (size_t i = 0; const tare_tensor* y = context.output(i); ++i) {
        Must(context.GetOutput(y->name, {values.data(), y->element_count}));
      }
      EXPECT_EQ(running.allocations(), 0) << path << " on " << threads;
    }
  }
}

TEST_F(MemoryTest, AFusedStepAllocatesNothingWhetherRunOrProfiled) {
  for (const Follower follower : {Follower::kTable, Follower::kChannelSlopes}) {
    const File file = FusionCase({"dense", 9, 16, 24, 3}, follower).Model().ToFile();
    Context context = Must(Context::Create(Must(Model::LoadMemory(file)), /*threads=*/2));
    Must(context.SetInput("x", RandomValues(context.input(0)->element_count, 4)));
    const HeapWatch heap;
    Must(context.Run());
    Must(context.Profile());
    EXPECT_EQ(heap.allocations(), 0);
  }
}

TEST_F(MemoryTest, ASecondImageAllocatesNothing) {
  const std::vector<uint8_t> pixels(40 * 30 * 4);
  const tare_image image{pixels.data(), 40, 30, 40 * 4, TARE_BGRA};
  for (const auto interpolation : {draft::Interpolation::Pillow, draft::Interpolation::OpenCv}) {
    draft::PreprocessingT steps = PlainPreprocessing();
    steps.interpolation = interpolation;
    const File file = ImageModel({1, 8, 8, 1}, AffineParams{}, steps).ToFile();
    Context context = Must(Context::Create(Must(Model::LoadMemory(file))));
    Must(context.SetImage("image", image));
    const HeapWatch heap;
    Must(context.SetImage("image", image));
    EXPECT_EQ(heap.allocations(), 0);
  }
}

TEST_F(MemoryTest, TheFileIsNotCopiedAndContextsShareThePackedWeights) {
  constexpr int32_t kChannels = 384;
  Draft fully_connected;
  fully_connected.AddOutput(AddFullyConnected(
      fully_connected, fully_connected.AddInput({1, 1024}, AffineParams{}), 1024, 1024));
  fully_connected.tensors.back()->scales = {16};
  Draft conv = ConvModel(AffineParams{}, 1, 1, kChannels, /*groups=*/1, /*side=*/3);
  conv.tensors.back()->scales = {4};
  const struct {
    const char* layer;
    File file;
    int64_t weight_bytes;
    float result;
  } cases[] = {
      {"fully connected", fully_connected.ToFile(), 1024 * 1024, 1024},
      {"convolution", conv.ToFile(), 9 * kChannels * kChannels, kChannels},
      {"float, in groups", ConvModel(std::nullopt, 1, 1, kChannels, 3, 3).ToFile(),
       12 * kChannels * kChannels, 128},
      {"depthwise", ConvModel(AffineParams{}, 1, 1, 8192, 8192, 5).ToFile(), 25 * 8192, 1},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.layer);
    const HeapWatch loading;
    const Model model = Must(Model::LoadMemory(c.file));
    const auto packed = static_cast<int64_t>(model.packed_weight_bytes());
    EXPECT_NEAR(loading.bytes(), packed, 10'000);
    EXPECT_GE(packed, c.weight_bytes);
    EXPECT_LT(loading.peak_bytes(), packed + c.weight_bytes * 3 / 4);

    const HeapWatch creating;
    std::array contexts{Must(Context::Create(model)), Must(Context::Create(model))};
    EXPECT_LT(creating.bytes() - 2 * static_cast<int64_t>(contexts[0].arena_bytes()), packed / 4);
    for (Context& context : contexts) EXPECT_THAT(Compute(context, 1), Each(c.result));
  }
}

// The file stores equal weights once, and packing folds the scales into them.
TEST_F(MemoryTest, LayersWithTheSameWeightsKeepTheirOwnScales) {
  Draft model;
  model.AddOutput(AddFullyConnected(model, model.AddInput({1, 8}, AffineParams{}), 8, 4));
  model.AddOutput(
      model.AddNode(draft::FullyConnectedT(), model.nodes[0]->inputs, 2, AffineParams{.scale = 2}));
  const File file = model.ToFile();
  Context context = Must(Context::Create(Must(Model::LoadMemory(file))));
  EXPECT_THAT(Compute(context, 3, /*output=*/0), Each(24));
  EXPECT_THAT(Compute(context, 3, /*output=*/1), Each(24));
}

TEST_F(MemoryTest, AnAbsurdModelIsRefusedBeforeItAllocates) {
  Draft many_layers;
  AddFullyConnected(many_layers, many_layers.AddInput({1, 512}, AffineParams{}), 512, 512);
  many_layers.AddOutput(many_layers.nodes[0]->output);
  for (int i = 0; i < 40; ++i) {
    many_layers.AddNode(draft::FullyConnectedT(), many_layers.nodes[0]->inputs, 2, AffineParams{});
  }
  const struct {
    const char* why;
    File file;
    size_t limit;
  } cases[] = {
      {"tensors, past the default", ConvModel(AffineParams{}, 1 << 15, 1 << 10, 32, 1, 1).ToFile()},
      {"floats, past 32 bits", ConvModel(std::nullopt, 1 << 15, 1 << 10, 32, 1, 1).ToFile()},
      {"a pointer for each tap", ConvModel(AffineParams{}, 1000, 1000, 1, 1, 63).ToFile()},
      {"one buffer, packed for each layer", many_layers.ToFile(), 8 << 20},
      {"groups of two, padded", ConvModel(AffineParams{}, 1, 1, 4096, 2048, 5).ToFile(), 500'000},
  };
  for (const auto& c : cases) {
    const HeapWatch heap;
    const Status status = Model::LoadMemory(c.file, {c.limit}).status();
    EXPECT_EQ(status.code(), StatusCode::kOutOfMemory) << c.why;
    EXPECT_THAT(status.message(), HasSubstr("raise memory_limit")) << c.why;
    EXPECT_LT(heap.peak_bytes(), 200'000) << c.why;
  }
}

TEST_F(MemoryTest, AnAbsurdResizeIsRefusedAndTheOldSizesStay) {
  const File file = LinearModel().ToFile();
  Context context = Must(Context::Create(Must(Model::LoadMemory(file, {.memory_limit = 600'000}))));
  Must(context.Resize("batch", 100'000));
  // A kernel may add a little scratch memory.
  EXPECT_NEAR(context.arena_bytes(), 100'000 * (3 + 2), 25'000);

  const HeapWatch heap;
  const Status refused = context.Resize("batch", 120'000);
  EXPECT_LT(heap.peak_bytes(), 5000);
  EXPECT_THAT(refused.message(), HasSubstr("its memory limit is 600000"));
  Must(context.SetInput("x", std::vector<float>(100'000 * 3)));
  Must(context.Run());
}

TEST_F(MemoryTest, TheLargestSizeThatIsAllowedKeepsToTheLimit) {
  constexpr size_t kLimit = 2'000'000;
  const File conv = ConvModel(AffineParams{}, 1, 16, 32, 1, 3).ToFile();
  const File depthwise = ConvModel(std::nullopt, 1, 16, 32, 32, 7).ToFile();
  for (const File* file : {static_cast<const File*>(nullptr), &conv, &depthwise}) {
    const HeapWatch heap;
    const Model model = Must(file != nullptr ? Model::LoadMemory(*file, {kLimit})
                                             : Model::LoadFile(kVersion1, {kLimit}));
    Context context = Must(Context::Create(model, /*threads=*/2));
    size_t height = 0;
    for (size_t step = 1 << 14; step >= 8; step /= 2) {
      if (context.Resize(file != nullptr ? "d0" : "height", height + step).ok()) height += step;
    }
    EXPECT_LE(heap.bytes(), kLimit) << "at a height of " << height;
    EXPECT_GE(heap.bytes(), kLimit / 4) << "at a height of " << height;
  }
}

TEST_F(MemoryTest, AnyAllocationMayFailWithoutHarm) {
  Draft draft = ConvModel(AffineParams{}, 1, 1, 16, /*groups=*/1, /*side=*/3);
  draft.outputs[0]->tensor = AddConv(draft, draft.outputs[0]->tensor, 16, /*groups=*/16, 3);
  draft::MeanT mean;
  mean.axes = {1, 2};
  const uint32_t pooled = draft.AddNode(mean, {draft.outputs[0]->tensor}, 2, AffineParams{});
  draft.outputs[0]->tensor = AddFullyConnected(draft, pooled, 16, 1);
  draft.tensors.back()->scales = {16};
  const File file = draft.ToFile();
  const tare_dimension two_rows{"d0", 2};

  for (int64_t failing = 1;; ++failing) {
    const HeapWatch heap(failing);
    tare_model* model = nullptr;
    tare_context* context = nullptr;
    tare_status status = tare_model_load_memory(file.data(), file.size(), nullptr, &model);
    if (status == TARE_OK) status = tare_context_create(model, 1, &context);
    if (status == TARE_OK) status = tare_context_resize(context, &two_rows, 1);
    if (heap.allocations() < failing) {
      tare_context_free(context);
      tare_model_free(model);
      EXPECT_EQ(status, TARE_OK);
      EXPECT_GT(failing, 100);
      break;
    }
    ASSERT_EQ(status, TARE_OUT_OF_MEMORY) << failing << ": " << tare_last_error();
    if (context != nullptr) {
      // Each layer sums ones: over two rows of 16, two rows, and 16 channels.
      const std::vector<float> ones(2 * 16, 1);
      float sum = 0;
      tare_context_resize(context, &two_rows, 1);
      tare_context_set_input(context, "t0", TARE_FLOAT32, ones.data(), ones.size());
      tare_context_run(context);
      tare_context_get_output(context, "t3", TARE_FLOAT32, &sum, 1);
      ASSERT_EQ(sum, 2 * 16 * 2 * 16) << failing << ": " << tare_last_error();
    }
    tare_context_free(context);
    tare_model_free(model);
    ASSERT_EQ(heap.bytes(), 0) << "a leak, when allocation " << failing << " fails";
  }
}

// A mean keeps a row of zeros as long as the channels.
TEST_F(MemoryTest, AResizeThatRunsOutOfMemoryLeavesTheOldSizesWorking) {
  Draft draft;
  const uint32_t x = draft.AddInput({1, 2, 2, 1}, AffineParams{});
  draft.NameAxis(x, 3, 3);
  draft::MeanT mean;
  mean.axes = {1, 2};
  draft.AddOutput(draft.AddNode(mean, {x}, 2, AffineParams{}));
  const File file = draft.ToFile();
  const Model model = Must(Model::LoadMemory(file));

  bool resized = false;
  for (int64_t failing = 1; !resized; ++failing) {
    Context context = Must(Context::Create(model));
    {
      const HeapWatch heap(failing);
      const tare_dimension wider{"d0", 40};
      resized = tare_context_resize(context.handle(), &wider, 1) == TARE_OK;
    }
    EXPECT_EQ(Compute(context, 5), std::vector<float>(resized ? 40 : 3, 5)) << failing;
  }
}

}  // namespace
}  // namespace tare::test
