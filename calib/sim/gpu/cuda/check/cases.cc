#include "calib/sim/gpu/cuda/check/cases.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "calib/sim/gpu/cuda/check/inputs.h"

namespace tare::cuda {
namespace {

using Mask = GradientRule::Mask;

template <Pass (*make)(Workspace&, Shape)>
Pass AsOneRow(Workspace& space, Shape shape) {
  return make(space, {1, shape.count()});
}

template <typename Out>
Pass MakeQuantize(Workspace& space, Shape shape) {
  return QuantizePass<Out>{shape.rows,
                           shape.columns,
                           space.Add(Reals(shape.count())),
                           kGrids[0],
                           shape.rows == 1 ? nullptr : space.Add(Grids(shape.rows)),
                           space.AddBlank<Out>(shape.count())};
}

Pass MakeDequantize(Workspace& space, Shape shape) {
  return DequantizePass{shape.count(), space.Add(Random<int8_t>(shape.count(), 128)), kGrids[0],
                        space.AddBlank<float>(shape.count())};
}

Pass MakeCenter(Workspace& space, Shape shape) {
  return CenterPass{shape.count(), space.Add(Random<int8_t>(shape.count(), 128)), -128,
                    space.AddBlank<Bfloat16>(shape.count())};
}

Pass MakeAdd(Workspace& space, Shape shape) {
  return AddPass{shape.count(),
                 space.Add(Random<int8_t>(shape.count(), 128)),
                 -7,
                 space.Add(Random<int8_t>(shape.count(), 127)),
                 20,
                 MakeAddParams(0.05f, 0.07f, kGrids[0].scale, /*subtract=*/true),
                 kGrids[0],
                 space.AddBlank<int8_t>(shape.count())};
}

template <typename Gradient, bool transposed>
Pass MakeRoundLayer(Workspace& space, Shape shape) {
  return RoundLayerPass<Gradient>{.rows = shape.rows,
                                  .depth = shape.columns,
                                  .weights = space.Add(Reals(shape.count())),
                                  .bias = space.Add(Random(shape.rows, 9000, 1.0f / 64)),
                                  .grids = space.Add(Grids(shape.rows)),
                                  .input = {0.25f, -7},
                                  .output_scale = 0.3f,
                                  .codes = space.AddBlank<int8_t>(shape.count()),
                                  .row_stride = transposed ? 1 : shape.columns,
                                  .column_stride = transposed ? shape.rows : 1,
                                  .centered = space.AddBlank<Gradient>(shape.count()),
                                  .bias_codes = space.AddBlank<int32_t>(shape.rows),
                                  .multipliers = space.AddBlank<float>(shape.rows)};
}

Pass MakePatches(Workspace& space, Shape shape) {
  const Sliding input = ImagesOf(shape, /*stride=*/1);
  const auto length = static_cast<int32_t>(input.Taps() * input.channels + 15) / 16 * 16;
  return PatchPass{input, -7, space.Add(Random<int8_t>(CountOf(input), 128)), length,
                   space.AddBlank<int8_t>(input.OutputPixels() * length)};
}

template <int32_t group_size, int32_t size = 3, int32_t stride = 1>
Pass MakeConvolution(Workspace& space, Shape shape) {
  shape.columns = (std::max<int64_t>(shape.columns, 1) + group_size - 1) / group_size * group_size;
  const Sliding input = ImagesOf(shape, stride, size);
  const int64_t outputs = input.OutputPixels() * input.channels;
  return ConvolutionPass{input,
                         input.channels / group_size,
                         input.channels,
                         -7,
                         space.Add(Random<int8_t>(CountOf(input), 128)),
                         space.Add(Random<int8_t>(input.Taps() * group_size * input.channels, 127)),
                         space.Add(Random<int32_t>(input.channels, 3000)),
                         space.Add(Multipliers(input.channels)),
                         kGrids[0],
                         space.AddBlank<int32_t>(outputs),
                         space.AddBlank<int8_t>(outputs)};
}

Pass MakeFloatDepthwise(Workspace& space, Shape shape) {
  const Sliding input = ImagesOf(shape, /*stride=*/1);
  return FloatDepthwisePass{input,
                            space.Add(Gradients(CountOf(input))),
                            space.Add(Random(input.Taps() * input.channels, 99, 0.01f)),
                            space.Add(Gradients(input.channels)),
                            {-1, 2},
                            space.AddBlank<float>(CountOf(input))};
}

template <typename Gradient, int32_t size = 3, int32_t stride = 1>
Pass MakeDepthwiseGradient(Workspace& space, Shape shape) {
  const Sliding input = ImagesOf(shape, stride, size);
  return DepthwiseGradientPass<Gradient>{
      input,
      -7,
      space.Add(Random<int8_t>(CountOf(input), 128)),
      space.Add(Random<int8_t>(input.Taps() * input.channels, 127)),
      space.Add(Gradients<Gradient>(input.OutputPixels() * input.channels)),
      space.AddBlank<Gradient>(CountOf(input)),
      space.AddBlank<float>(input.Taps() * input.channels)};
}

Pass MakeMaxPool(Workspace& space, Shape shape) {
  const Sliding input = ImagesOf(shape, /*stride=*/2);
  const int64_t outputs = input.OutputPixels() * input.channels;
  return MaxPoolPass{input, space.Add(Random<int8_t>(CountOf(input), 128)),
                     space.AddBlank<int8_t>(outputs), space.AddBlank<uint8_t>(outputs)};
}

template <typename Gradient>
Pass MakeMaxPoolGradient(Workspace& space, Shape shape) {
  const Sliding input = ImagesOf(shape, /*stride=*/2);
  const int64_t outputs = input.OutputPixels() * input.channels;
  std::vector<uint8_t> winners = Random<uint8_t>(outputs, 4);
  for (uint8_t& winner : winners) winner += 4;
  return MaxPoolGradientPass<Gradient>{input, space.Add(winners),
                                       space.Add(Gradients<Gradient>(outputs)),
                                       space.AddBlank<Gradient>(CountOf(input))};
}

Pass MakeRequantize(Workspace& space, Shape shape) {
  return RequantizePass<int32_t>{.rows = shape.rows,
                                 .channels = shape.columns,
                                 .sums = space.Add(Random<int32_t>(shape.count(), 20000)),
                                 .bias = space.Add(Random<int32_t>(shape.columns, 3000)),
                                 .multipliers = space.Add(Multipliers(shape.columns)),
                                 .grid = Bounded(kGrids[0], {.min = -6}),
                                 .codes = space.AddBlank<int8_t>(shape.count())};
}

// Each row is a tensor.
template <bool adam>
Pass MakeOptimizer(Workspace& space, Shape shape) {
  const int64_t count = shape.count();
  const float* gradient = space.Add(Gradients(count));
  float* values = space.AddInPlace(Random(count, 700, 1.0f / 32));
  float* mean = space.AddInPlace(Random(count, 99, 1e-2f));
  float* square = adam ? space.AddInPlace(std::vector(count, 0.3f)) : nullptr;
  const int64_t chunks = (shape.columns + OptimizerPass::kChunk - 1) / OptimizerPass::kChunk;
  std::vector<OptimizerPass::Tensor> table;
  for (int64_t row = 0; row < shape.rows; ++row) {
    const int64_t at = row * shape.columns;
    table.push_back({row * chunks, shape.columns, 1e-3f * static_cast<float>(row % 5), 0.01f,
                     gradient + at, values + at, mean + at, adam ? square + at : nullptr});
  }
  return OptimizerPass{space.AddTable(table),
                       static_cast<int32_t>(shape.rows),
                       shape.rows * chunks,
                       0.9f,
                       0.999f,
                       0.19f,
                       0.002f,
                       1e-12f,
                       space.AddBlank<float>(2 * shape.rows)};
}

template <typename Stage>
Pass MakeCentering(Workspace& space, Shape shape) {
  constexpr int64_t kRowsOfLayer = 60;
  const int64_t depth = shape.columns;
  const auto for_rows = [&](int32_t most) { return space.Add(Random(shape.rows, most, 1e-2f)); };
  float* weights = Stage::kChangesGradients ? space.Add(Gradients(shape.count()))
                                            : space.AddInPlace(Gradients(shape.count()));
  float* gradients =
      Stage::kChangesGradients ? space.AddInPlace(Random(shape.count(), 99, 1e-2f)) : nullptr;
  const std::array by_row{for_rows(31), for_rows(32), for_rows(33),
                          for_rows(34), for_rows(35), for_rows(36)};
  const float* gains = space.Add(Multipliers(shape.rows));
  const AffineParams* grids = space.Add(std::vector(shape.rows, AffineParams{1e-3f, 0, -7, 7}));
  const float* means = space.Add(Gradients(2 * depth));
  const float* columns = space.Add(Multipliers(depth));
  std::vector<CenteredLayer> table;
  for (int64_t row = 0; row < shape.rows; row += kRowsOfLayer) {
    const StepSizeFactors sizes{gains + row, gains + row, columns};
    table.push_back({row, std::min(kRowsOfLayer, shape.rows - row), depth, kRowsOfLayer / 2,
                     weights + row * depth,
                     gradients == nullptr ? nullptr : gradients + row * depth, by_row[0] + row,
                     by_row[1] + row, table.size() % 3 == 1 ? nullptr : by_row[2] + row,
                     by_row[3] + row, by_row[4] + row, gains + row, grids + row,
                     table.size() % 2 == 0, means, by_row[5] + row, sizes, sizes, sizes});
  }
  return CenteringPass<Stage>{space.AddTable(table), static_cast<int32_t>(table.size()),
                              shape.rows};
}

Pass MakeChannelSummary(Workspace& space, Shape shape) {
  constexpr int64_t kRowsOfLayer = 60;
  const float* weights = space.Add(Gradients(shape.count()));
  const float* bias = space.Add(Gradients(shape.rows));
  std::vector<ChannelSummaryPass::Layer> table;
  for (int64_t row = 0; row < shape.rows; row += kRowsOfLayer) {
    table.push_back({row, shape.columns, weights + row * shape.columns, bias + row});
  }
  return ChannelSummaryPass{space.AddTable(table), static_cast<int32_t>(table.size()), shape.rows,
                            space.AddBlank<float>(shape.rows), space.AddBlank<float>(shape.rows)};
}

template <typename Out>
Pass MakeLookUp(Workspace& space, Shape shape) {
  return LookUpPass<Out>{shape.count(), space.Add(Random<int8_t>(shape.count(), 128)),
                         space.Add(Random<Out>(256, 127)), space.AddBlank<Out>(shape.count())};
}

Pass MakeQuantizeGradient(Workspace& space, Shape shape) {
  return ActivationGradientPass<float, float>{.rows = shape.count(),
                                              .x = space.Add(Reals(shape.count())),
                                              .gradient = space.Add(Gradients(shape.count())),
                                              .grid = kGrids[0],
                                              .rule = {Mask::kRounded},
                                              .x_gradient = space.AddBlank<float>(shape.count()),
                                              .log_scale_gradient = space.AddBlank<float>(1)};
}

template <typename Gradient>
Pass MakeRequantizeGradient(Workspace& space, Shape shape) {
  return ActivationGradientPass<int32_t, Gradient>{
      .rows = shape.rows,
      .channels = shape.columns,
      .x = space.Add(Random<int32_t>(shape.count(), 20000)),
      .gradient = space.Add(Gradients<Gradient>(shape.count())),
      .bias = space.Add(Random<int32_t>(shape.columns, 3000)),
      .multipliers = space.Add(Multipliers(shape.columns)),
      .grid = kGrids[0],
      .bounds = {.min = -6},
      .rule = {Mask::kMargin, 0.5f, 0, 255},
      .sharing = shape.columns,
      .x_gradient = space.AddBlank<Gradient>(shape.count()),
      .bias_gradient = space.AddBlank<float>(shape.columns),
      .log_scale_gradient = space.AddBlank<float>(1)};
}

template <typename Gradient>
Pass MakeAddGradient(Workspace& space, Shape shape) {
  return AddGradientPass<Gradient>{.count = shape.count(),
                                   .a = space.Add(Random<int8_t>(shape.count(), 128)),
                                   .a_grid = {0.05f, -7},
                                   .b = space.Add(Random<int8_t>(shape.count(), 127)),
                                   .b_grid = {0.07f, 20},
                                   .gradient = space.Add(Gradients<Gradient>(shape.count())),
                                   .grid = kGrids[0],
                                   .bounds = {.min = -6},
                                   .rule = {Mask::kRounded},
                                   .a_gradient = space.AddBlank<Gradient>(shape.count()),
                                   .b_gradient = space.AddBlank<Gradient>(shape.count()),
                                   .log_scale_gradient = space.AddBlank<float>(1)};
}

template <typename Gradient, bool one_scale>
Pass MakeWeightGradient(Workspace& space, Shape shape) {
  return WeightGradientPass<Gradient>{
      .rows = shape.rows,
      .depth = shape.columns,
      .weights = space.Add(Reals(shape.count())),
      .gradient = space.Add(Gradients<Gradient>(shape.count())),
      .grids = space.Add(Grids(shape.rows)),
      .rule = {.mask = one_scale ? Mask::kNothing : Mask::kRounded, .gradient_scale = 0},
      .one_scale = one_scale,
      .weight_gradient = space.AddBlank<float>(shape.count()),
      .log_scale_gradient = space.AddBlank<float>(one_scale ? 1 : shape.rows)};
}

Pass MakeOscillation(Workspace& space, Shape shape) {
  std::vector<Track> tracks;
  // New, free and frozen ones, on both sides of the limit.
  for (const float x : Random(shape.count(), 9, 1.0f)) {
    tracks.push_back(
        {x, 0.3f * x, -x, std::abs(x) / 20, x == 3 ? 1.0f : 0.0f, x == 0 ? 0.0f : 1.0f});
  }
  return OscillationPass{shape.rows,
                         shape.columns,
                         space.Add(Random(shape.rows, 5, 0.3f)),
                         space.Add(Grids(shape.rows)),
                         {.limit = 0.3f, .weight = 0.01f},
                         space.AddInPlace(Gradients(shape.count())),
                         space.AddInPlace(tracks)};
}

template <bool finite>
Pass MakeMinMax(Workspace& space, Shape shape) {
  return MinMaxPass{shape.rows, shape.columns,
                    space.Add(finite ? Gradients(shape.count()) : Reals(shape.count())),
                    space.AddBlank<Extremes>(shape.rows)};
}

Pass MakeRoundRows(Workspace& space, Shape shape) {
  std::vector<Extremes> extremes;
  // Narrower than the values, so that some are clipped.
  for (const float x : Random(shape.rows, 9, 0.05f)) extremes.push_back({x - 0.5f, 0.7f});
  return RoundRowsPass{shape.rows,
                       shape.columns,
                       space.Add(Gradients(shape.count())),
                       space.Add(extremes),
                       {.max = UINT8_MAX},
                       space.AddBlank<float>(shape.count()),
                       space.AddBlank<bool>(shape.count())};
}

Pass MakeRowGrids(Workspace& space, Shape shape) {
  std::vector<Extremes> extremes;
  for (const float x : Gradients(shape.count())) extremes.push_back({x - 1, 3 * x});
  return RowGridPass{shape.count(), space.Add(extremes),
                     space.AddBlank<AffineParams>(shape.count())};
}

// No result is NaN, whose bits differ on a GPU.
template <Function function>
Pass MakeFunction(Workspace& space, Shape shape) {
  std::vector<float> values = Random(shape.count(), 10007, 7e-4f);
  if (function == Function::kPow || function == Function::kLog) {
    for (float& x : values) x = std::abs(x);
  }
  return FunctionPass{.function = function,
                      .count = shape.count(),
                      .a = space.Add(values),
                      .b = space.Add(std::vector{-1.3f}),
                      .b_step = 0,
                      .results = space.AddBlank<float>(shape.count())};
}

// Two matrices, as deep as they are wide up to a limit.
Pass MakeProduct(Workspace& space, Shape shape) {
  const int64_t depth = shape.columns % 72;
  return ProductPass{2,
                     shape.rows,
                     depth,
                     shape.columns,
                     space.Add(Gradients(2 * shape.rows * depth)),
                     space.Add(Random(2 * depth * shape.columns, 99, 0.01f)),
                     space.Add(Gradients(2 * shape.columns)),
                     {-3, 4},
                     space.AddBlank<float>(2 * shape.count())};
}

Pass MakeRowSums(Workspace& space, Shape shape) {
  return RowSumPass{shape.rows, shape.columns, space.Add(Gradients(shape.count())),
                    space.AddBlank<double>(shape.rows)};
}

Pass MakeSoftmax(Workspace& space, Shape shape) {
  return SoftmaxPass{shape.rows, shape.columns, space.Add(Random(shape.count(), 10007, 4e-3f)),
                     space.AddBlank<float>(shape.count())};
}

Pass MakeSerialSums(Workspace& space, Shape shape) {
  return SerialSumPass{2,
                       shape.rows,
                       shape.columns,
                       space.Add(Gradients(2 * shape.count())),
                       /*is_cumulative=*/true,
                       space.AddBlank<float>(2 * shape.count())};
}

template <bool has_high>
Pass MakeScaleSums(Workspace& space, Shape shape) {
  return ScaleSumsPass{
      .rows = shape.rows,
      .channels = shape.columns,
      .low = space.Add(Random<int32_t>(shape.count(), 1 << 28)),
      .high = has_high ? space.Add(Random<int32_t>(shape.count(), 1 << 27)) : nullptr,
      .offsets = space.Add(Random<double>(shape.columns, 1 << 29, 5)),
      .weight_sums = space.Add(Random<int32_t>(shape.columns, 30000)),
      .grids = space.Add(Grids(shape.rows)),
      .weight_scales = space.Add(Multipliers(shape.columns)),
      .bias = space.Add(Gradients(shape.columns)),
      .bounds = {-1e7f, kInfinity},
      .results = space.AddBlank<float>(shape.count())};
}

Pass MakeHistogram(Workspace& space, Shape shape) {
  // Counts that carry into their upper half.
  const std::vector<uint64_t> counts(kHistogramBins + 1, UINT32_MAX);
  return HistogramPass{shape.count(), space.Add(Reals(shape.count())),
                       space.Add(std::vector{Extremes{-22, 22}}), space.Add(counts)};
}

constexpr Shape kActivations{1 << 20, 64};
constexpr Shape kWeights{4096, 16384};
// For passes with 28 bytes to an element.
constexpr Shape kFewerWeights{4096, 4096};

constexpr Case kCases[] = {
    {"quantize to int8", AsOneRow<MakeQuantize<int8_t>>, kActivations},
    {"quantize, centered", AsOneRow<MakeQuantize<float>>, kActivations},
    {"quantize rows, centered", MakeQuantize<float>, kWeights},
    {"round rows dynamically", MakeRoundRows, kWeights},
    {"dequantize", MakeDequantize, kActivations},
    {"center to bfloat16", MakeCenter, kActivations},
    {"add", MakeAdd, kActivations},
    {"round a layer", MakeRoundLayer<Bfloat16, false>, kWeights},
    {"round a grouped layer, float32", MakeRoundLayer<float, true>, {4096, 36}},
    {"patches, 3 x 3", MakePatches, {1 << 19, 64}},
    {"depthwise convolution, 3 x 3", MakeConvolution<1>, kActivations},
    {"depthwise convolution, 3 x 3, stride 2", MakeConvolution<1, 3, 2>, {1 << 21, 64}},
    {"depthwise convolution, 5 x 5", MakeConvolution<1, 5>, kActivations},
    {"depthwise convolution, 3 x 3, float32", MakeFloatDepthwise, kActivations},
    {"convolution in groups of 4, 3 x 3", MakeConvolution<4>, kActivations},
    {"requantize", MakeRequantize, kActivations},
    {"max pool, 3 x 3", MakeMaxPool, {1 << 22, 64}},
    {"look up int8", MakeLookUp<int8_t>, kActivations},
    {"look up float", MakeLookUp<float>, kActivations},
    {"quantize backward", MakeQuantizeGradient, kActivations},
    {"requantize backward", MakeRequantizeGradient<Bfloat16>, kActivations},
    {"requantize backward, float32", MakeRequantizeGradient<float>, kActivations},
    {"add backward", MakeAddGradient<Bfloat16>, kActivations},
    {"add backward, float32", MakeAddGradient<float>, kActivations},
    {"max pool backward", MakeMaxPoolGradient<Bfloat16>, kActivations},
    {"max pool backward, float32", MakeMaxPoolGradient<float>, kActivations},
    {"depthwise backward, 3 x 3", MakeDepthwiseGradient<Bfloat16>, kActivations},
    {"depthwise backward, 3 x 3, float32", MakeDepthwiseGradient<float>, kActivations},
    {"depthwise backward, 3 x 3, stride 2", MakeDepthwiseGradient<Bfloat16, 3, 2>, kActivations},
    {"depthwise backward, 5 x 5", MakeDepthwiseGradient<Bfloat16, 5>, kActivations},
    {"weights backward", MakeWeightGradient<Bfloat16, false>, kWeights},
    {"weights backward, one scale, float32", MakeWeightGradient<float, true>, kWeights},
    {"AdamW", MakeOptimizer<true>, {256, 65536}},
    {"SGD", MakeOptimizer<false>, {256, 65536}},
    {"center gradients", MakeCentering<CenterGradients>, kWeights},
    {"enter step units", MakeCentering<EnterStepUnits>, kWeights},
    {"leave step units", MakeCentering<LeaveStepUnits>, kWeights},
    {"correct offsets", MakeCentering<CorrectOffsets>, kWeights},
    {"reset shifts", MakeCentering<ResetShifts>, kWeights},
    {"channel summary", MakeChannelSummary, kWeights},
    {"oscillation", MakeOscillation, kFewerWeights},
    {"min-max", AsOneRow<MakeMinMax<true>>, kActivations},
    {"min-max of rows", MakeMinMax<false>, kWeights},
    {"histogram", MakeHistogram, kActivations},
    {"grids of rows", MakeRowGrids, kFewerWeights},
    {"scale sums", MakeScaleSums<false>, {1 << 16, 1024}},
    {"scale sums of 16 bits", MakeScaleSums<true>, kActivations},
    {"exp", MakeFunction<Function::kExp>, kActivations},
    {"erf", MakeFunction<Function::kErf>, kActivations},
    {"log", MakeFunction<Function::kLog>, kActivations},
    {"sine", MakeFunction<Function::kSin>, kActivations},
    {"power", MakeFunction<Function::kPow>, kActivations},
    {"sums of rows", MakeRowSums, {1 << 17, 512}},
    {"softmax", MakeSoftmax, {1 << 17, 256}},
    {"cumulative sums", MakeSerialSums, {64, 1 << 19}},
    {"matrix multiplication, float32", MakeProduct, {1 << 19, 64}},
};

}  // namespace

std::span<const Case> Cases() { return kCases; }

std::vector<std::byte> RunCase(const Case& test, Shape shape, Placement placement, Device& device) {
  Workspace workspace(device, placement);
  const Pass pass = test.make(workspace, shape);
  device.Run(pass, workspace.AddBlank<float>(ScratchSize(pass)));
  return workspace.Read();
}

}  // namespace tare::cuda
