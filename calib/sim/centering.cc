#include "calib/sim/centering.h"

#include <ATen/Parallel.h>
#include <ATen/TensorIterator.h>

#include <utility>

#include "calib/sim/gpu/kernels.h"
#include "sdk/arith/wide_vectors.h"

namespace tare::sim {
namespace {

template <typename Stage>
void CenterRow(const cuda::CenteredLayer& layer, int64_t row) {
  const int64_t depth = layer.depth;
  float* const weights = layer.weights + row * depth;
  float* const changed = Stage::kChangesGradients ? layer.weight_gradients + row * depth : weights;
  const float* const means = layer.mean_inputs + row / layer.rows_per_group * depth;
  const float* const columns = layer.weight_sizes.columns;
  const Stage stage(layer, row);
  const auto visit = [=](int64_t i) {
    cuda::CenteredWeight weight{weights[i], changed[i], means[i], columns[i]};
    const float part = stage(weight);
    changed[i] = Stage::kChangesGradients ? weight.gradient : weight.value;
    return part;
  };
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int64_t i = 0; i < depth; ++i) sum += visit(i);
  stage.Finish(layer, row, sum);
}

}  // namespace

template <typename Stage>
void RunCentering(std::vector<cuda::CenteredLayer> layers, at::Device device) {
  if (device.is_cpu()) {
    for (const cuda::CenteredLayer& layer : layers) {
      const int64_t grain = at::internal::GRAIN_SIZE / (layer.depth + 1) + 1;
      at::parallel_for(0, layer.rows, grain, [&](int64_t begin, int64_t end) {
        WithWideVectors([&] {
          for (int64_t row = begin; row < end; ++row) CenterRow<Stage>(layer, row);
        });
      });
    }
    return;
  }
  int64_t rows = 0;
  for (cuda::CenteredLayer& layer : layers) layer.first = std::exchange(rows, rows + layer.rows);
  if (rows == 0) return;
  const at::Tensor table = gpu::UploadTable(layers, device);
  gpu::Launch(cuda::CenteringPass<Stage>{gpu::Addresses(device).Of<cuda::CenteredLayer>(table),
                                         static_cast<int32_t>(layers.size()), rows},
              device);
}

template void RunCentering<cuda::CenterGradients>(std::vector<cuda::CenteredLayer>, at::Device);
template void RunCentering<cuda::EnterStepUnits>(std::vector<cuda::CenteredLayer>, at::Device);
template void RunCentering<cuda::LeaveStepUnits>(std::vector<cuda::CenteredLayer>, at::Device);
template void RunCentering<cuda::CorrectOffsets>(std::vector<cuda::CenteredLayer>, at::Device);
template void RunCentering<cuda::ResetShifts>(std::vector<cuda::CenteredLayer>, at::Device);

}  // namespace tare::sim
