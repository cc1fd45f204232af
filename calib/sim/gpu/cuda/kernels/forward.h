// The kernels that make and read codes. calib/sim/ops/cpu_passes.h does the same on the CPU.
#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_FORWARD_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_FORWARD_H_

#include <cstdint>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/cuda/kernels/packs.h"
#include "calib/sim/gpu/cuda/passes.h"
#include "sdk/arith/affine.h"
#include "sdk/arith/requantize.h"

namespace tare::cuda {

template <typename Out>
struct QuantizeKernel : IndependentThreads {
  QuantizePass<Out> pass;
  RowLayout layout;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    const int64_t row = layout.RowOf(thread);
    const Walk walk = layout.WalkOf(thread);
    AffineParams grid = pass.grid;
    if (pass.row_grids != nullptr) grid = pass.row_grids[row];
    grid = OutputGrid<Out>(grid);
    const auto use = [&](int64_t at, const Pack<float>& real) {
      Pack<Out> codes;
      TARE_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        codes.lane[i] = static_cast<Out>(Quantize(real.lane[i], grid));
      }
      Store(codes, pass.codes + row * pass.depth, at, walk.count);
    };
    ForEachPack<kLanes>(walk, use, pass.real + row * pass.depth);
  }
};

template <typename Out, typename Launch>
void Schedule(const QuantizePass<Out>& pass, float* /*scratch*/, Launch& launch) {
  const auto layout = RowLayout::Streaming(pass.rows, pass.depth);
  launch(QuantizeKernel<Out>{{}, pass, layout}, layout.blocks());
}

struct RoundRowsKernel : IndependentThreads {
  RoundRowsPass pass;
  RowLayout layout;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    const int64_t row = layout.RowOf(thread);
    const int64_t start = row * pass.depth;
    const Walk walk = layout.WalkOf(thread);
    if (walk.first >= walk.count) return;
    const DynamicRounding rounding(pass.grid, pass.extremes[row].min, pass.extremes[row].max);
    const auto use = [&](int64_t at, const Pack<float>& real) {
      Pack<float> rounded;
      Pack<bool> inside;
      TARE_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        const float code = rounding.CodeOf(real.lane[i]);
        rounded.lane[i] = rounding.RealOf(code);
        inside.lane[i] = rounding.Holds(code);
      }
      Store(rounded, pass.rounded + start, at, walk.count);
      Store(inside, pass.inside + start, at, walk.count);
    };
    ForEachPack<kLanes>(walk, use, pass.real + start);
  }
};

template <typename Launch>
void Schedule(const RoundRowsPass& pass, float* /*scratch*/, Launch& launch) {
  const auto layout = RowLayout::Streaming(pass.rows, pass.depth);
  launch(RoundRowsKernel{{}, pass, layout}, layout.blocks());
}

struct DequantizeKernel : IndependentThreads {
  DequantizePass pass;
  RowLayout layout;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    const Walk walk = layout.WalkOf(thread);
    const auto use = [&](int64_t at, const Pack<int8_t>& codes) {
      Pack<float> real;
      TARE_UNROLL
      for (int i = 0; i < kLanes; ++i) real.lane[i] = Dequantize(codes.lane[i], pass.grid);
      Store(real, pass.real, at, walk.count);
    };
    ForEachPack<kLanes>(walk, use, pass.codes);
  }
};

template <typename Launch>
void Schedule(const DequantizePass& pass, float* /*scratch*/, Launch& launch) {
  const auto layout = RowLayout::Streaming(1, pass.count);
  launch(DequantizeKernel{{}, pass, layout}, layout.blocks());
}

struct CenterKernel : IndependentThreads {
  static constexpr int kCodesPerPack = kLanesOf<Bfloat16>;

  CenterPass pass;
  RowLayout layout;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    const Walk walk = layout.WalkOf(thread);
    const auto use = [&](int64_t at, const auto& codes) {
      Pack<Bfloat16, kCodesPerPack> centered;
      TARE_UNROLL
      for (int i = 0; i < kCodesPerPack; ++i) {
        centered.lane[i] = Bfloat16::OfSmallInteger(codes.lane[i] - pass.zero_point);
      }
      Store(centered, pass.centered, at, walk.count);
    };
    ForEachPack<kCodesPerPack>(walk, use, pass.codes);
  }
};

template <typename Launch>
void Schedule(const CenterPass& pass, float* /*scratch*/, Launch& launch) {
  const auto layout = RowLayout::Streaming(1, pass.count, CenterKernel::kCodesPerPack);
  launch(CenterKernel{{}, pass, layout}, layout.blocks());
}

struct AddKernel : IndependentThreads {
  static constexpr int kCodesPerPack = kLanesOf<int8_t>;

  AddPass pass;
  RowLayout layout;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    const Walk walk = layout.WalkOf(thread);
    const auto use = [&](int64_t at, const auto& a, const auto& b) {
      Pack<int8_t, kCodesPerPack> codes;
      TARE_UNROLL
      for (int i = 0; i < kCodesPerPack; ++i) {
        codes.lane[i] = static_cast<int8_t>(AddCentered(
            a.lane[i] - pass.a_zero_point, b.lane[i] - pass.b_zero_point, pass.params, pass.grid));
      }
      Store(codes, pass.codes, at, walk.count);
    };
    ForEachPack<kCodesPerPack>(walk, use, pass.a, pass.b);
  }
};

template <typename Launch>
void Schedule(const AddPass& pass, float* /*scratch*/, Launch& launch) {
  const auto layout = RowLayout::Streaming(1, pass.count, AddKernel::kCodesPerPack);
  launch(AddKernel{{}, pass, layout}, layout.blocks());
}

struct RequantizeKernel : IndependentThreads {
  RequantizePass<int32_t> pass;
  ChannelLayout layout;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    const Walk walk = layout.WalkOf(thread);
    if (walk.first >= walk.count) return;
    int32_t bias[kLanes];
    float multipliers[kLanes];
    TARE_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      const int64_t channel = layout.ChannelOf(walk.first + i);
      bias[i] = pass.bias[channel];
      multipliers[i] = pass.multipliers[channel];
    }
    const auto use = [&](int64_t at, const Pack<int32_t>& sums) {
      Pack<int8_t> codes;
      TARE_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        codes.lane[i] =
            static_cast<int8_t>(Requantize(sums.lane[i] + bias[i], multipliers[i], pass.grid));
      }
      Store(codes, pass.codes, at, walk.count);
    };
    ForEachPack<kLanes>(walk, use, pass.sums);
  }
};

template <typename Launch>
void Schedule(const RequantizePass<int32_t>& pass, float* /*scratch*/, Launch& launch) {
  const ChannelLayout layout(pass.rows, pass.channels);
  launch(RequantizeKernel{{}, pass, layout}, layout.blocks());
}

template <typename Out>
struct LookUpKernel {
  static_assert(kThreads == 256, "each thread fetches one entry of the table");
  struct Shared {
    Out table[kThreads];
  };
  static constexpr int kPhases = 2;
  static constexpr int kCodesPerPack = kLanesOf<Out>;

  LookUpPass<Out> pass;
  RowLayout layout;

  TARE_DEVICE void Run(int phase, Thread thread, Shared& shared) const {
    if (phase == 0) {
      shared.table[thread.index] = pass.table[thread.index];
      return;
    }
    const Walk walk = layout.WalkOf(thread);
    const auto use = [&](int64_t at, const auto& codes) {
      Pack<Out, kCodesPerPack> results;
      TARE_UNROLL
      for (int i = 0; i < kCodesPerPack; ++i) {
        results.lane[i] = shared.table[codes.lane[i] - INT8_MIN];
      }
      Store(results, pass.results, at, walk.count);
    };
    ForEachPack<kCodesPerPack>(walk, use, pass.codes);
  }
};

template <typename Out, typename Launch>
void Schedule(const LookUpPass<Out>& pass, float* /*scratch*/, Launch& launch) {
  const auto layout = RowLayout::Streaming(1, pass.count, LookUpKernel<Out>::kCodesPerPack);
  launch(LookUpKernel<Out>{pass, layout}, layout.blocks());
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_FORWARD_H_
