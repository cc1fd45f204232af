#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>

#include <algorithm>
#include <numeric>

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
std::vector<float> Repeated(const at::Tensor& by_channel, float otherwise, int64_t length) {
  std::vector<float> repeated(length, otherwise);
  if (!by_channel.defined()) return repeated;
  const auto values = SpanOf<T>(by_channel);
  for (auto to = repeated.begin(); to != repeated.end();) to = std::ranges::copy(values, to).out;
  return repeated;
}

template <typename Total>
void AddRows(std::span<const float> rows, std::span<Total> totals) {
  for (; !rows.empty(); rows = rows.subspan(totals.size())) {
    for (size_t i = 0; i < totals.size(); ++i) totals[i] += rows[i];
  }
}

// The backward pass of rounding an activation, whose gradient it is given.
class ActivationPass {
 public:
  // A run has whole rows of that many channels.
  ActivationPass(const at::Tensor& gradient, int64_t channels, const Bounds& bounds,
                 const AffineParams& grid, const Quantizer* quantizer)
      : gradient_(SpanOf<float>(gradient)),
        run_(std::max<int64_t>(kElementsPerRun / channels, 1) * channels),
        bounds_{bounds.min / grid.scale, bounds.max / grid.scale},
        limits_(LimitsOf(grid, gradient.numel() / gradient.size(0))),
        quantizer_(quantizer),
        rule_(FindRule(quantizer)),
        scale_sums_((std::ssize(gradient_) + run_ * kRunsPerTask - 1) / (run_ * kRunsPerTask)) {}

  int64_t run() const { return run_; }
  int64_t tasks() const { return std::ssize(scale_sums_); }

  // step_at(first, i) is an element in steps of the grid, and store(first, i, gradient) takes the
  // gradient of that. It is element i of the run that starts at `first`.
  void RunTask(int64_t task, const auto& step_at, const auto& store) {
    const int64_t end = std::min((task + 1) * kRunsPerTask * run_, std::ssize(gradient_));
    for (int64_t first = task * kRunsPerTask * run_; first < end; first += run_) {
      const int64_t size = std::min(run_, end - first);
      scale_sums_[task] += WithWideVectors([=, this] {
        return rule_ ? FollowRule(*rule_, first, size, step_at, store)
                     : AskQuantizer(first, size, step_at, store);
      });
    }
  }

  at::Tensor ScaleGradient() const {
    return at::full({1}, std::accumulate(scale_sums_.begin(), scale_sums_.end(), 0.0), at::kFloat);
  }

 private:
  // In one loop, so that its reads and writes of memory overlap.
  float FollowRule(const GradientRule& rule, int64_t first, int64_t size, auto step_at,
                   auto store) const {
    const float* const from = &gradient_[first];
    const float least = bounds_.min;
    const float most = bounds_.max;
    const float low = limits_.low;
    const float high = limits_.high;
    Inside inside = InsideOf(rule, low, high);
    float sum = 0;
    const auto pass = [=](int64_t i) {
      const float step = ClampSteps(step_at(first, i), least, most);
      // GCC 12 would keep a const one in memory, and then not vectorize.
      Slopes slopes = SlopesAt(step, low, high, inside);
      const float incoming = from[i];
      store(first, i, slopes.passes & (step > least) & (step < most) ? incoming : 0.0f);
      return incoming * slopes.by_scale;
    };
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < size; ++i) sum += pass(i);
    return quantizer_ == nullptr ? 0 : sum * GradientScale(rule, high, limits_.sharing);
  }

  float AskQuantizer(int64_t first, int64_t size, auto step_at, auto store) const {
    std::vector<float> steps(size);
    std::vector<float> passed(&gradient_[first], &gradient_[first] + size);
    for (int64_t i = 0; i < size; ++i) {
      steps[i] = ClampSteps(step_at(first, i), bounds_.min, bounds_.max);
    }
    const float scale_gradient = quantizer_->Backward(steps, limits_, passed);
    for (int64_t i = 0; i < size; ++i) {
      store(first, i, steps[i] > bounds_.min && steps[i] < bounds_.max ? passed[i] : 0.0f);
    }
    return scale_gradient;
  }

  std::span<const float> gradient_;
  int64_t run_;
  // In steps.
  Bounds bounds_;
  StepLimits limits_;
  const Quantizer* quantizer_;
  std::optional<GradientRule> rule_;
  // For each task.
  std::vector<double> scale_sums_;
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
  const int64_t channels = source.channels();
  ActivationPass pass(gradient, channels, source.bounds, grid, quantizer);
  const auto multipliers =
      Repeated<float>(source.rescaling.multipliers, 1.0f / grid.scale, pass.run());
  const auto offsets = Repeated<int32_t>(source.rescaling.bias, 0, pass.run());
  const at::Tensor x_gradient = at::empty(gradient.sizes(), at::kFloat);
  std::vector<float> step_sums(pass.tasks() * channels);
  const auto step_at = [x = source.x.const_data_ptr<float>(), offset = offsets.data(),
                        multiplier = multipliers.data()](int64_t first, int64_t i) {
    return (x[first + i] + offset[i]) * multiplier[i];
  };
  at::parallel_for(0, pass.tasks(), 2, [&](int64_t begin, int64_t end) {
    std::vector<float> sums(pass.run());
    const auto store = [to = x_gradient.mutable_data_ptr<float>(), sum = sums.data(),
                        multiplier = multipliers.data()](int64_t first, int64_t i, float passed) {
      sum[i] += passed;
      to[first + i] = passed * multiplier[i];
    };
    for (int64_t task = begin; task < end; ++task) {
      std::ranges::fill(sums, 0);
      pass.RunTask(task, step_at, store);
      AddRows(sums, std::span(step_sums).subspan(task * channels, channels));
    }
  });
  std::vector<double> bias_gradient(channels);
  AddRows(step_sums, std::span(bias_gradient));
  for (double& sum : bias_gradient) sum /= grid.scale;
  return {x_gradient, ToTensor(bias_gradient).to(at::kFloat), pass.ScaleGradient()};
}

std::vector<at::Tensor> SumGradients(const UnroundedSum& source, const AffineParams& grid,
                                     const at::Tensor& gradient, const Quantizer* quantizer) {
  ActivationPass pass(gradient, /*channels=*/1, source.bounds, grid, quantizer);
  const at::Tensor a_gradient = at::empty(gradient.sizes(), at::kFloat);
  const at::Tensor b_gradient = at::empty(gradient.sizes(), at::kFloat);
  const float a_share = source.a_grid.scale / grid.scale;
  const float b_share = source.b_grid.scale / grid.scale;
  const auto step_at = [=, a = source.a.const_data_ptr<int8_t>(), a_zero = source.a_grid.zero_point,
                        b = source.b.const_data_ptr<int8_t>(),
                        b_zero = source.b_grid.zero_point](int64_t first, int64_t i) {
    return static_cast<float>(a[first + i] - a_zero) * a_share +
           static_cast<float>(b[first + i] - b_zero) * b_share;
  };
  const auto store = [=, a = a_gradient.mutable_data_ptr<float>(),
                      b = b_gradient.mutable_data_ptr<float>()](int64_t first, int64_t i,
                                                                float passed) {
    a[first + i] = passed * a_share;
    b[first + i] = passed * b_share;
  };
  at::parallel_for(0, pass.tasks(), 2, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) pass.RunTask(task, step_at, store);
  });
  return {a_gradient, b_gradient, pass.ScaleGradient()};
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
