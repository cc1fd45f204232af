#include "sdk/runtime/row_codes.h"

#include <algorithm>
#include <bit>

#include "sdk/arith/wide_vectors.h"
#include "sdk/runtime/aligned_bytes.h"

namespace tare::runtime {
namespace {

// As integers, positive floats are in order, with NaN last; as unsigned ones, negative floats come
// after them. Unlike floats, these vectorize on every CPU, and no NaN is lost.
RowGrid GridOf(std::span<const float> row) {
  int32_t highest = 0;
  auto lowest = std::bit_cast<uint32_t>(-0.0f);
  for (const float x : row) {
    highest = std::max(highest, std::bit_cast<int32_t>(x));
    lowest = std::max(lowest, std::bit_cast<uint32_t>(x));
  }
  return RowGridOf(std::bit_cast<float>(lowest), std::bit_cast<float>(highest));
}

}  // namespace

RowGrid FindRowGrid(std::span<const float> row) {
  return WithWideVectors([row] { return GridOf(row); });
}

size_t RowCodes::Reshape() {
  rows_ = input_.count() / input_.sizes.back();
  const size_t code_bytes = input_.is_float() ? input_.count() + kOverread : 0;
  return (rows_ + kSpareRows + code_bytes / sizeof(RowGrid) + 1) * sizeof(RowGrid);
}

void RowCodes::Bind(std::byte* scratch) {
  grids_ = reinterpret_cast<RowGrid*>(scratch);
  codes_ =
      input_.is_float() ? reinterpret_cast<int8_t*>(grids_ + rows_ + kSpareRows) : input_.codes();
}

void RowCodes::Run(pthreadpool_t pool) {
  constexpr size_t kElementsPerTile = 4096;
  if (input_.is_float()) {
    const auto quantize = [](void* self, size_t first, size_t count) {
      static_cast<RowCodes*>(self)->QuantizeRows(first, count);
    };
    pthreadpool_parallelize_1d_tile_1d(pool, quantize, this, rows_,
                                       kElementsPerTile / input_.sizes.back() + 1, /*flags=*/0);
  } else {
    std::fill_n(grids_, rows_, RowGrid{input_.grid.zero_point, input_.grid.scale});
  }
  std::fill_n(grids_ + rows_, kSpareRows, grids_[rows_ - 1]);
}

void RowCodes::QuantizeRows(size_t first, size_t count) {
  WithWideVectors(
      [=, depth = input_.sizes.back(), values = input_.floats(), codes = codes_, grids = grids_] {
        // Apart, so that the divisions of one row overlap the next.
        for (size_t i = first; i < first + count; ++i)
          grids[i] = GridOf({values + i * depth, depth});
        for (size_t i = first; i < first + count; ++i) {
          const AffineParams grid{grids[i].scale, grids[i].zero_point};
          std::transform(values + i * depth, values + (i + 1) * depth, codes + i * depth,
                         [grid](float x) { return static_cast<int8_t>(Quantize(x, grid)); });
        }
      });
}

void ScaleSums(std::span<float> sums, float input_scale, const float* weight_scales,
               const float* bias, Bounds bounds) {
  WithWideVectors([=] {
    for (size_t i = 0; i < sums.size(); ++i)
      sums[i] = Clamp(HybridResult(sums[i], input_scale, weight_scales[i], bias[i]), bounds);
  });
}

}  // namespace tare::runtime
