#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "sdk/runtime/kernels/broadcast.h"
#include "sdk/runtime/kernels/simd/kernels.h"
#include "sdk/runtime/kernels/steps.h"
#include "sdk/runtime/kernels/tiling.h"

namespace tare::runtime::kernels {
namespace {

class MatMulStep : public BlockStep {
 public:
  using BlockStep::BlockStep;

  Result<size_t> Reshape() override {
    rows_ = output().sizes.rbegin()[1];
    depth_ = input(0).sizes.back();
    columns_ = output().sizes.back();
    // One row does not repay packing, and a narrow matrix is a panel already.
    packs_ = rows_ > 1 && (columns_ > width() || columns_ != simd::Padded(columns_));
    tiling_ = Tiling(output().count() / (rows_ * columns_), rows_,
                     (depth_ + columns_) * sizeof(float), panels(), threads());
    // Even if it does not pack, since it may for the smaller sizes that a run finds.
    const size_t packed_rows = input(1).count() / columns_;
    return CheckedBytes(static_cast<double>(packed_rows) *
                        static_cast<double>(simd::Padded(columns_)) * sizeof(float));
  }

  Status Bind(std::byte* scratch) override {
    packed_ = reinterpret_cast<float*>(scratch);
    return {};
  }

 private:
  Status RunWith(const Activation* activation) override {
    if (packs_) {
      ParallelFor(input(1).count() / (depth_ * columns_) * panels(), 1,
                  [this](size_t i, size_t /*count*/) { Pack(i / panels(), i % panels()); });
    }
    const Activation* at_once = tiling_.has_whole_rows() ? activation : nullptr;
    ParallelFor(tiling_.tasks(), 1,
                [&](size_t task, size_t /*count*/) { Multiply(tiling_[task], at_once); });
    if (activation != at_once)
      ForEachTileOfRows(
          [&](size_t first, size_t count) { activation->Apply(output().data, first, count); });
    return {};
  }

  size_t width() const { return kernels_.panel_width; }
  size_t panels() const { return DivideUp(columns_, width()); }
  size_t ColumnsOf(size_t panel) const { return std::min(width(), columns_ - panel * width()); }

  const float* Unpacked(size_t matrix, size_t panel) const {
    return input(1).floats() + matrix * depth_ * columns_ + panel * width();
  }
  float* Packed(size_t matrix, size_t panel) const {
    return packed_ + (matrix * simd::Padded(columns_) + panel * width()) * depth_;
  }

  void Pack(size_t matrix, size_t panel) const {
    const size_t columns = ColumnsOf(panel);
    const float* from = Unpacked(matrix, panel);
    float* to = Packed(matrix, panel);
    for (size_t k = 0; k < depth_; ++k, from += columns_)
      to = std::fill_n(std::copy_n(from, columns, to), simd::Padded(columns) - columns, 0.0f);
  }

  // Which of an input's matrices goes into one of the output's.
  size_t SourceOf(size_t side, size_t matrix) const {
    const auto leading = [](const Sizes& sizes) {
      return std::span(sizes).first(sizes.size() - 2);
    };
    return BroadcastSource(leading(input(side).sizes), leading(output().sizes), matrix);
  }

  void Multiply(const Tiling::Task& task, const Activation* activation) const {
    const float* a =
        input(0).floats() + (SourceOf(0, task.matrix) * rows_ + task.first_row) * depth_;
    const size_t b = SourceOf(1, task.matrix);
    float* y = output().floats() + (task.matrix * rows_ + task.first_row) * columns_;
    for (size_t panel = task.first_panel; panel < task.end_panel; ++panel) {
      kernels_.multiply_floats({.a = a,
                                .a_stride = depth_,
                                .rows = task.rows,
                                .b = packs_ ? Packed(b, panel) : Unpacked(b, panel),
                                .b_stride = packs_ ? simd::Padded(ColumnsOf(panel)) : columns_,
                                .columns = ColumnsOf(panel),
                                .depth = depth_,
                                .finish = {.output = y + panel * width(), .stride = columns_}});
    }
    if (activation != nullptr)
      activation->Apply(output().data, y - output().floats(), task.rows * columns_);
  }

  const simd::Kernels& kernels_ = simd::BestKernels();
  size_t rows_ = 0;
  size_t depth_ = 0;
  size_t columns_ = 0;
  bool packs_ = false;
  Tiling tiling_;
  float* packed_ = nullptr;
};

}  // namespace

StepOr MakeStep(const schema::MatMul& /*op*/, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<MatMulStep>(std::move(wiring));
}

}  // namespace tare::runtime::kernels
