// The forward passes of calib/sim/gpu/cuda, as loops that the compiler vectorizes.
#ifndef TARE_CALIB_SIM_OPS_CPU_PASSES_H_
#define TARE_CALIB_SIM_OPS_CPU_PASSES_H_

#include <ATen/Parallel.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "calib/sim/gpu/cuda/passes.h"
#include "sdk/arith/affine.h"
#include "sdk/arith/requantize.h"
#include "sdk/arith/wide_vectors.h"

namespace tare::sim {

inline constexpr int64_t kElementsPerTask = 32768;

// Sets element i to element(i), from `begin` up to `end`. The arguments are copies, since a
// store through int8_t* might change what a reference refers to.
template <typename Out, typename Element>
void Fill(Out* out, int64_t begin, int64_t end, Element element) {
  for (int64_t i = begin; i < end; ++i) out[i] = static_cast<Out>(element(i));
}

template <typename Out, typename Element>
void FillInParallel(Out* out, int64_t count, const Element& element) {
  at::parallel_for(0, count, kElementsPerTask, [&](int64_t begin, int64_t end) {
    WithWideVectors([=] { Fill(out, begin, end, element); });
  });
}

template <typename Visit>
void ForEachRow(int64_t rows, int64_t length, const Visit& visit) {
  at::parallel_for(0, rows, kElementsPerTask / std::max<int64_t>(length, 1) + 1,
                   [&](int64_t begin, int64_t end) {
                     WithWideVectors([=] {
                       for (int64_t row = begin; row < end; ++row) visit(row);
                     });
                   });
}

template <typename Out>
void RunOnCpu(const cuda::QuantizePass<Out>& pass) {
  const auto onto = [real = pass.real](const AffineParams& grid) {
    return [real, own = cuda::OutputGrid<Out>(grid)](int64_t i) {
      return tare::Quantize(real[i], own);
    };
  };
  if (pass.row_grids == nullptr)
    return FillInParallel(pass.codes, pass.rows * pass.depth, onto(pass.grid));
  ForEachRow(pass.rows, pass.depth, [&](int64_t row) {
    Fill(pass.codes, row * pass.depth, (row + 1) * pass.depth, onto(pass.row_grids[row]));
  });
}

inline void RunOnCpu(const cuda::RoundRowsPass& pass) {
  ForEachRow(pass.rows, pass.depth, [&](int64_t row) {
    const DynamicRounding rounding(pass.grid, pass.extremes[row].min, pass.extremes[row].max);
    const int64_t first = row * pass.depth;
    const float* real = pass.real + first;
    Fill(pass.rounded + first, 0, pass.depth,
         [real, rounding](int64_t i) { return rounding.RealOf(rounding.CodeOf(real[i])); });
    Fill(pass.inside + first, 0, pass.depth,
         [real, rounding](int64_t i) { return rounding.Holds(rounding.CodeOf(real[i])); });
  });
}

inline void RunOnCpu(const cuda::DequantizePass& pass) {
  FillInParallel(pass.real, pass.count,
                 [pass](int64_t i) { return tare::Dequantize(pass.codes[i], pass.grid); });
}

inline void RunOnCpu(const cuda::CenterPass& pass) {
  // As plain integers, which GCC vectorizes.
  FillInParallel(reinterpret_cast<uint16_t*>(pass.centered), pass.count, [pass](int64_t i) {
    return cuda::Bfloat16::OfSmallInteger(pass.codes[i] - pass.zero_point).bits;
  });
}

inline void RunOnCpu(const cuda::AddPass& pass) {
  FillInParallel(pass.codes, pass.count, [pass](int64_t i) {
    return AddCentered(pass.a[i] - pass.a_zero_point, pass.b[i] - pass.b_zero_point, pass.params,
                       pass.grid);
  });
}

template <typename Sum>
void RunOnCpu(const cuda::RequantizePass<Sum>& pass) {
  const AffineParams grid = pass.grid;
  // Short rows are joined, so that they fill the vectors.
  constexpr int64_t kLongRow = 512;
  const int64_t count = pass.rows * pass.channels;
  const int64_t length =
      pass.channels * std::clamp<int64_t>(pass.rows, 1, kLongRow / pass.channels + 1);
  std::vector<int32_t> all_bias;
  std::vector<float> all_multipliers;
  while (std::ssize(all_bias) < length) {
    all_bias.insert(all_bias.end(), pass.bias, pass.bias + pass.channels);
    all_multipliers.insert(all_multipliers.end(), pass.multipliers,
                           pass.multipliers + pass.channels);
  }
  ForEachRow((count + length - 1) / length, length, [&](int64_t row) {
    const int64_t first = row * length;
    Fill(pass.codes + first, 0, std::min(length, count - first),
         [sums = pass.sums + first, bias = all_bias.data(), multipliers = all_multipliers.data(),
          grid](int64_t i) {
           return Requantize(static_cast<int32_t>(sums[i]) + bias[i], multipliers[i], grid);
         });
  });
}

template <typename Out>
void RunOnCpu(const cuda::LookUpPass<Out>& pass) {
  FillInParallel(pass.results, pass.count,
                 [pass](int64_t i) { return pass.table[pass.codes[i] - INT8_MIN]; });
}

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_OPS_CPU_PASSES_H_
