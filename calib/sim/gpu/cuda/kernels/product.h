#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_PRODUCT_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_PRODUCT_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/cuda/kernels/packs.h"
#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

// cuBLAS does not say in which order it adds. Here a thread keeps the sums of kRows by kColumns
// results, and its neighbours' loads bring most of its operands into the cache. The depth goes in
// packs of `steps`, and the columns in packs of `lanes`.
template <int steps, int lanes>
struct ProductKernel : IndependentThreads {
  static constexpr int kRows = 8;
  static constexpr int kColumns = 4;
  static constexpr int kThreadsAcross = 16;
  static constexpr int kBlockRows = kThreads / kThreadsAcross * kRows;
  static constexpr int kBlockColumns = kThreadsAcross * kColumns;
  static constexpr int kPacks = kColumns / lanes;

  ProductPass pass;
  int64_t blocks_down;
  int64_t blocks_across;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    const int64_t matrix = thread.block / blocks_across / blocks_down;
    const int64_t row = thread.block / blocks_across % blocks_down * kBlockRows +
                        thread.index / kThreadsAcross * kRows;
    const int64_t column =
        thread.block % blocks_across * kBlockColumns + thread.index % kThreadsAcross * lanes;
    if (row >= pass.rows || column >= pass.columns) return;
    // Past the edges, it computes the last row or pack again.
    const float* a[kRows];
    const float* b[kPacks];
    TARE_UNROLL
    for (int r = 0; r < kRows; ++r)
      a[r] = pass.a + (matrix * pass.rows + std::min(row + r, pass.rows - 1)) * pass.depth;
    TARE_UNROLL
    for (int p = 0; p < kPacks; ++p) {
      b[p] = pass.b + matrix * pass.depth * pass.columns +
             std::min(column + p * kThreadsAcross * lanes, pass.columns - lanes);
    }
    Pack<float, lanes> sums[kRows][kPacks] = {};
    for (int64_t k = 0; k < pass.depth; k += steps) AddProducts(a, b, k, sums);
    Write(sums, matrix, row, column);
  }

  TARE_DEVICE void AddProducts(const float* (&a)[kRows], const float* (&b)[kPacks], int64_t k,
                               Pack<float, lanes> (&sums)[kRows][kPacks]) const {
    Pack<float, steps> left[kRows];
    TARE_UNROLL
    for (int r = 0; r < kRows; ++r) left[r] = LoadWords<steps>(a[r] + k).Lanes();
    TARE_UNROLL
    for (int step = 0; step < steps; ++step) {
      TARE_UNROLL
      for (int p = 0; p < kPacks; ++p) {
        const Pack<float, lanes> right = LoadWords<lanes>(b[p] + (k + step) * pass.columns).Lanes();
        TARE_UNROLL
        for (int i = 0; i < kRows * lanes; ++i) {
          float& sum = sums[i / lanes][p].lane[i % lanes];
          sum = std::fma(left[i / lanes].lane[step], right.lane[i % lanes], sum);
        }
      }
    }
  }

  TARE_DEVICE void Write(Pack<float, lanes> (&sums)[kRows][kPacks], int64_t matrix, int64_t row,
                         int64_t column) const {
    TARE_UNROLL
    for (int p = 0; p < kPacks; ++p, column += kThreadsAcross * lanes) {
      if (column >= pass.columns) return;
      Pack<float, lanes> bias{};
      if (pass.bias != nullptr)
        bias = LoadWords<lanes>(pass.bias + matrix * pass.columns + column).Lanes();
      TARE_UNROLL
      for (int r = 0; r < kRows; ++r) {
        TARE_UNROLL
        for (int i = 0; i < lanes; ++i)
          sums[r][p].lane[i] = Clamp(sums[r][p].lane[i] + bias.lane[i], pass.bounds);
        if (row + r < pass.rows)
          StoreWhole(sums[r][p],
                     pass.results + (matrix * pass.rows + row + r) * pass.columns + column);
      }
    }
  }
};

template <typename Launch>
void Schedule(const ProductPass& pass, float* /*scratch*/, Launch& launch) {
  const auto with_steps = [&]<int steps>() {
    const auto with_lanes = [&]<int lanes>() {
      using Kernel = ProductKernel<steps, lanes>;
      const int64_t down = DivideUp(pass.rows, Kernel::kBlockRows);
      const int64_t across = DivideUp(pass.columns, Kernel::kBlockColumns);
      launch(Kernel{{}, pass, down, across}, pass.matrices * down * across);
    };
    WithWidestPacks<kLanes>(pass.columns, with_lanes, pass.b, pass.bias, pass.results);
  };
  WithWidestPacks<kLanes>(pass.depth, with_steps, pass.a);
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_PRODUCT_H_
