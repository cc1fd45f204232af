#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include <algorithm>

#include "calib/sim/gradients.h"
#include "calib/sim/tensors.h"
#include "sdk/arith/wide_vectors.h"

namespace tare::sim {
namespace {

// Elements are taken in runs that stay in the first-level cache. Sums are made for each
// task and then over the tasks, so they do not depend on the number of threads.
constexpr int64_t kElementsPerRun = 1024;
constexpr int64_t kRunsPerTask = 16;

StepLimits LimitsOf(const AffineParams& grid, int64_t sharing) {
  return {static_cast<float>(grid.min - grid.zero_point),
          static_cast<float>(grid.max - grid.zero_point), sharing};
}

template <typename T>
std::vector<float> Repeated(const at::Tensor& by_channel, float otherwise, size_t length) {
  std::vector<float> repeated(length, otherwise);
  if (!by_channel.defined()) return repeated;
  const auto values = SpanOf<T>(by_channel);
  for (size_t i = 0; i < length; ++i) repeated[i] = static_cast<float>(values[i % values.size()]);
  return repeated;
}

// The backward pass of activations, over runs of whole rows.
class ActivationPass {
 public:
  ActivationPass(const Unrounded& source, const AffineParams& grid, const Quantizer* quantizer)
      : quantizer_(quantizer),
        limits_(LimitsOf(grid, source.x.numel() / source.x.size(0))),
        bounds_{source.bounds.min / grid.scale, source.bounds.max / grid.scale},
        channels_(source.channels()),
        run_(std::max<int64_t>(kElementsPerRun / channels_, 1) * channels_),
        multipliers_(Repeated<float>(source.rescaling.multipliers, 1.0f / grid.scale, run_)),
        offsets_(Repeated<int32_t>(source.rescaling.bias, 0, run_)) {}

  // The gradients of x, of each channel's steps, and of the scale's logarithm.
  std::vector<at::Tensor> operator()(const at::Tensor& x, const at::Tensor& gradient) const {
    const int64_t count = x.numel();
    const int64_t task_size = run_ * kRunsPerTask;
    const int64_t tasks = (count + task_size - 1) / task_size;
    const at::Tensor x_gradient = at::empty(x.sizes(), x.options());
    const at::Tensor step_sums = at::zeros({tasks, channels_}, at::kDouble);
    const at::Tensor scale_sums = at::zeros({tasks}, at::kDouble);
    const auto in = SpanOf<float>(x);
    const auto from = SpanOf<float>(gradient);
    const auto to = MutableSpanOf<float>(x_gradient);
    const auto by_channel = MutableSpanOf<double>(step_sums);
    const auto by_task = MutableSpanOf<double>(scale_sums);
    at::parallel_for(0, tasks, 2, [&](int64_t begin, int64_t end) {
      std::vector<float> steps(run_);
      std::vector<float> sums(run_);
      for (int64_t task = begin; task < end; ++task) {
        std::ranges::fill(sums, 0);
        for (int64_t i = task * task_size; i < std::min((task + 1) * task_size, count); i += run_) {
          const int64_t size = std::min(run_, count - i);
          by_task[task] += WithWideVectors(
              [&] { return Run(&in[i], &from[i], size, steps.data(), &to[i], sums.data()); });
        }
        for (int64_t row = 0; row < run_; row += channels_) {
          for (int64_t c = 0; c < channels_; ++c) by_channel[task * channels_ + c] += sums[row + c];
        }
      }
    });
    return {x_gradient, step_sums.sum(0).to(at::kFloat),
            scale_sums.sum(0, /*keepdim=*/true).to(at::kFloat)};
  }

 private:
  float Run(const float* __restrict x, const float* __restrict from, int64_t size,
            float* __restrict steps, float* __restrict to, float* __restrict sums) const {
    const float* __restrict multipliers = multipliers_.data();
    const float* __restrict offsets = offsets_.data();
    const Bounds bounds = bounds_;
    for (int64_t i = 0; i < size; ++i) {
      float step = (x[i] + offsets[i]) * multipliers[i];
      step = step > bounds.min ? step : bounds.min;
      steps[i] = step < bounds.max ? step : bounds.max;
      to[i] = from[i];
    }
    const auto count = static_cast<size_t>(size);
    const float scale_gradient =
        quantizer_ == nullptr ? 0 : quantizer_->Backward({steps, count}, limits_, {to, count});
    for (int64_t i = 0; i < size; ++i) {
      float passed = to[i];
      passed = steps[i] > bounds.min ? passed : 0;
      passed = steps[i] < bounds.max ? passed : 0;
      sums[i] += passed;
      to[i] = passed * multipliers[i];
    }
    return scale_gradient;
  }

  const Quantizer* quantizer_;
  StepLimits limits_;
  Bounds bounds_;
  int64_t channels_;
  int64_t run_;
  std::vector<float> multipliers_;
  std::vector<float> offsets_;
};

// For one channel. `gradient` holds that of the centered codes, and then of the weights.
float WeightPass(std::span<const float> weights, float scale, const StepLimits& limits,
                 const Quantizer* quantizer, std::span<float> steps, std::span<float> gradient) {
  const float reciprocal = 1.0f / scale;
  for (size_t i = 0; i < weights.size(); ++i) steps[i] = weights[i] * reciprocal;
  const float scale_gradient =
      quantizer == nullptr ? 0 : quantizer->Backward(steps, limits, gradient);
  for (float& element : gradient) element *= reciprocal;
  return scale_gradient;
}

}  // namespace

std::vector<at::Tensor> ActivationGradients(const Unrounded& source, const AffineParams& grid,
                                            const at::Tensor& gradient,
                                            const Quantizer* quantizer) {
  std::vector<at::Tensor> gradients = ActivationPass(source, grid, quantizer)(source.x, gradient);
  gradients[1].div_(grid.scale);
  return gradients;
}

std::vector<at::Tensor> WeightGradients(const UnroundedWeights& source, const at::Tensor& gradient,
                                        const Quantizer* quantizer) {
  const at::Tensor& weights = source.weights;
  const auto* grids = static_cast<const AffineParams*>(source.channel_grids.const_data_ptr());
  const int64_t channels = weights.size(0);
  const int64_t depth = weights.numel() / channels;
  const at::Tensor weight_gradient = at::empty(weights.sizes(), weights.options());
  const at::Tensor scale_gradient = at::empty({channels}, weights.options());
  const auto in = SpanOf<float>(weights);
  const auto from = SpanOf<float>(gradient);
  const auto out = MutableSpanOf<float>(weight_gradient);
  const auto by_channel = MutableSpanOf<float>(scale_gradient);
  const int64_t grain = 2 * kElementsPerRun * kRunsPerTask / depth + 1;
  at::parallel_for(0, channels, grain, [&](int64_t begin, int64_t end) {
    std::vector<float> steps(depth);
    for (int64_t c = begin; c < end; ++c) {
      const StepLimits limits = LimitsOf(grids[c], source.one_scale ? weights.numel() : depth);
      std::copy_n(&from[c * depth], depth, &out[c * depth]);
      by_channel[c] = WithWideVectors([&] {
        return WeightPass(in.subspan(c * depth, depth), grids[c].scale, limits, quantizer, steps,
                          out.subspan(c * depth, depth));
      });
    }
  });
  return {weight_gradient,
          source.one_scale ? scale_gradient.sum(0, /*keepdim=*/true) : scale_gradient};
}

}  // namespace tare::sim
