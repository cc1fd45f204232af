// The kernels that take gradients back through a grid. calib/sim/cpu_gradients.cc does the same on
// the CPU. Lanes past a tensor's end have a gradient of 0, and so add nothing to a sum.
#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_BACKWARD_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_BACKWARD_H_

#include <cstdint>

#include "calib/scheme/quantizers/gradient_rule.h"
#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/cuda/kernels/packs.h"
#include "calib/sim/gpu/cuda/kernels/reduce.h"
#include "calib/sim/gpu/cuda/passes.h"
#include "sdk/arith/affine.h"

namespace tare::cuda {

// One thread's way through one grid, and its share of the gradient of the scale's logarithm.
class GridGradient {
 public:
  constexpr GridGradient(const GradientRule& rule, const AffineParams& grid, int64_t sharing)
      : low_(static_cast<float>(grid.min - grid.zero_point)),
        high_(static_cast<float>(grid.max - grid.zero_point)),
        inside_(InsideOf(rule, low_, high_)),
        factor_(GradientScale(rule, high_, sharing > 0 ? sharing : 1)) {}

  // Returns the gradient of `steps`.
  constexpr float Backward(float steps, float incoming) {
    const Slopes slopes = SlopesAt(steps, low_, high_, inside_);
    sum_ += incoming * slopes.by_scale;
    return slopes.passes ? incoming : 0.0f;
  }
  // The same for steps that are first clamped to `bounds`, which are in steps too.
  constexpr float Backward(float steps, const Bounds& bounds, float incoming) {
    steps = ClampSteps(steps, bounds.min, bounds.max);
    const float unbounded = Backward(steps, incoming);
    return steps > bounds.min && steps < bounds.max ? unbounded : 0.0f;
  }
  constexpr float log_scale_gradient() const { return factor_ * sum_; }

 private:
  float low_;
  float high_;
  Inside inside_;
  float factor_;
  float sum_ = 0.0f;
};

template <typename Unrounded, typename Gradient>
struct ActivationGradientKernel {
  struct Shared {
    float by_lane[kLanesPerBlock];
    float by_thread[kThreads];
  };
  static constexpr int kPhases = 3;

  ActivationGradientPass<Unrounded, Gradient> pass;
  ChannelLayout layout;
  // How many lanes the first round of sums leaves: a multiple of the slots.
  int width;
  // One for each block.
  float* scale_parts;
  // One for each slot of each block.
  float* bias_parts;

  TARE_DEVICE void Run(int phase, Thread thread, Shared& shared) const {
    if (phase == 0) return PassGradients(thread, shared);
    const int slots = pass.bias_gradient == nullptr ? 0 : layout.slots();
    if (phase == 1) {
      Fold(shared.by_thread, kThreads, kFanIn, thread);
      Fold(shared.by_lane, kLanesPerBlock, slots > 0 ? width : 0, thread);
      return;
    }
    Fold(shared.by_thread, kFanIn, 1, thread);
    if (thread.index == 0) scale_parts[thread.block] = shared.by_thread[0];
    Fold(shared.by_lane, width, slots, thread);
    for (int slot = thread.index; slot < slots; slot += kThreads) {
      bias_parts[thread.block * slots + slot] = shared.by_lane[slot];
    }
  }

  TARE_DEVICE void PassGradients(Thread thread, Shared& shared) const {
    const Walk walk = layout.WalkOf(thread);
    const AffineParams grid = pass.grid;
    const Bounds bounds{pass.bounds.min / grid.scale, pass.bounds.max / grid.scale};
    GridGradient through(pass.rule, grid, pass.sharing);
    Unrounded offsets[kLanes] = {};
    float multipliers[kLanes] = {};
    float sums[kLanes] = {};
    TARE_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      if (walk.first >= walk.count) continue;
      const int64_t channel = layout.ChannelOf(walk.first + i);
      if (pass.bias != nullptr) offsets[i] = static_cast<Unrounded>(pass.bias[channel]);
      multipliers[i] = pass.multipliers == nullptr ? 1.0f / grid.scale : pass.multipliers[channel];
    }
    const auto use = [&](int64_t at, const Pack<Unrounded>& x, const Pack<Gradient>& gradient) {
      float of_x[kLanes];
      TARE_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        const float steps = static_cast<float>(x.lane[i] + offsets[i]) * multipliers[i];
        const float passed = through.Backward(steps, bounds, static_cast<float>(gradient.lane[i]));
        sums[i] += passed;
        of_x[i] = passed * multipliers[i];
      }
      Store(Rounded<Gradient>(of_x), pass.x_gradient, at, walk.count);
    };
    ForEachPack<kLanes>(walk, use, pass.x, pass.gradient);
    shared.by_thread[thread.index] = through.log_scale_gradient();
    TARE_UNROLL
    for (int i = 0; i < kLanes; ++i) shared.by_lane[thread.index * kLanes + i] = sums[i];
  }
};

// Adds up the parts that ActivationGradientKernel left. Block 0 takes those of the scale, and each
// other block those of one channel's bias.
struct GradientParts {
  ChannelLayout layout;
  const float* scale_parts;
  const float* bias_parts;

  TARE_DEVICE float operator()(Thread thread) const {
    const int64_t blocks = layout.blocks();
    if (thread.block == 0) return ShareOfParts<float>{scale_parts, blocks}(thread);
    float sum = 0.0f;
    for (int64_t block = thread.index; block < blocks; block += kThreads) {
      const int64_t slot = layout.SlotOf(thread.block - 1, block);
      sum += slot < layout.slots() ? bias_parts[block * layout.slots() + slot] : 0.0f;
    }
    return sum;
  }
};

struct GradientTotals {
  float scale;
  float* log_scale_gradient;
  float* bias_gradient;

  TARE_DEVICE void operator()(int64_t block, float sum) const {
    if (block == 0) {
      *log_scale_gradient = sum;
    } else {
      bias_gradient[block - 1] = sum / scale;
    }
  }
};

template <typename Unrounded, typename Gradient, typename Launch>
void Schedule(const ActivationGradientPass<Unrounded, Gradient>& pass, float* scratch,
              Launch& launch) {
  const ChannelLayout layout(pass.rows, pass.channels);
  float* bias_parts = scratch + layout.blocks();
  const auto width =
      static_cast<int>(DivideUp(kLanesPerBlock / kFanIn, layout.slots()) * layout.slots());
  launch(ActivationGradientKernel<Unrounded, Gradient>{pass, layout, width, scratch, bias_parts},
         layout.blocks());
  launch(
      ReduceKernel<float, GradientParts, GradientTotals>{
          {layout, scratch, bias_parts},
          {pass.grid.scale, pass.log_scale_gradient, pass.bias_gradient}},
      1 + (pass.bias_gradient == nullptr ? 0 : pass.channels));
}

// Writes a thread's gradients of the two terms, and returns its share of the scale's.
template <typename Gradient>
struct AddGradientShare {
  static constexpr int kPack = kLanesOf<Gradient>;

  AddGradientPass<Gradient> pass;
  RowLayout layout;

  TARE_DEVICE float operator()(Thread thread) const {
    const Walk walk = layout.WalkOf(thread);
    const AffineParams grid = pass.grid;
    const Bounds bounds{pass.bounds.min / grid.scale, pass.bounds.max / grid.scale};
    const float a_share = pass.a_grid.scale / grid.scale;
    const float b_share = pass.b_grid.scale / grid.scale;
    GridGradient through(pass.rule, grid, pass.sharing);
    const auto use = [&](int64_t at, const auto& a, const auto& b, const auto& gradient) {
      float of_a[kPack];
      float of_b[kPack];
      TARE_UNROLL
      for (int i = 0; i < kPack; ++i) {
        const float steps = static_cast<float>(a.lane[i] - pass.a_grid.zero_point) * a_share +
                            static_cast<float>(b.lane[i] - pass.b_grid.zero_point) * b_share;
        const float passed = through.Backward(steps, bounds, static_cast<float>(gradient.lane[i]));
        of_a[i] = passed * a_share;
        of_b[i] = passed * b_share;
      }
      Store(Rounded<Gradient>(of_a), pass.a_gradient, at, walk.count);
      Store(Rounded<Gradient>(of_b), pass.b_gradient, at, walk.count);
    };
    ForEachPack<kPack>(walk, use, pass.a, pass.b, pass.gradient);
    return through.log_scale_gradient();
  }
};

template <typename Gradient, typename Launch>
void Schedule(const AddGradientPass<Gradient>& pass, float* scratch, Launch& launch) {
  const RowLayout layout(1, pass.count, kLanesOf<Gradient>);
  ScheduleReduction(AddGradientShare<Gradient>{pass, layout}, layout.blocks(),
                    pass.log_scale_gradient, 1, scratch, launch);
}

// Writes a thread's gradients of weights, and returns its share of the scale's.
template <typename Gradient>
struct WeightGradientShare {
  WeightGradientPass<Gradient> pass;
  RowLayout layout;

  TARE_DEVICE float operator()(Thread thread) const {
    const int64_t row = layout.RowOf(thread);
    const int64_t start = row * pass.depth;
    const Walk walk = layout.WalkOf(thread);
    const AffineParams grid = pass.grids[row];
    const float reciprocal = 1.0f / grid.scale;
    GridGradient through(pass.rule, grid, pass.one_scale ? pass.rows * pass.depth : pass.depth);
    const auto use = [&](int64_t at, const Pack<float>& weights, const Pack<Gradient>& incoming) {
      Pack<float> gradient;
      TARE_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        gradient.lane[i] =
            through.Backward(weights.lane[i] * reciprocal, static_cast<float>(incoming.lane[i])) *
            reciprocal;
      }
      Store(gradient, pass.weight_gradient + start, at, walk.count);
    };
    ForEachPack<kLanes>(walk, use, pass.weights + start, pass.gradient + start);
    return through.log_scale_gradient();
  }
};

// Once the rows fill the GPU, each has one block, which spares a second kernel.
template <typename Gradient>
RowLayout LayoutOf(const WeightGradientPass<Gradient>& pass) {
  constexpr int64_t kEnoughBlocks = 256;
  return {pass.rows, pass.depth, kLanes, kEnoughBlocks};
}

template <typename Gradient, typename Launch>
void Schedule(const WeightGradientPass<Gradient>& pass, float* scratch, Launch& launch) {
  const RowLayout layout = LayoutOf(pass);
  ScheduleReduction(WeightGradientShare<Gradient>{pass, layout},
                    pass.one_scale ? layout.blocks() : layout.blocks_per_row(),
                    pass.log_scale_gradient, pass.one_scale ? 1 : pass.rows, scratch, launch);
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_BACKWARD_H_
