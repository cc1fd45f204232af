#include "sdk/runtime/kernels/x86/job.h"

#include <algorithm>

namespace tare::x86 {
namespace {

Images Measure(const Window2d& window, const Shape& shape) {
  // No pixel needs a neighbour, so they may as well stand in one column.
  if (window == Window2d{}) {
    const Size column{shape.batch * shape.height * shape.width, 1};
    return {.batch = 1, .input_size = column, .output_size = column};
  }
  const auto slide = [](const WindowAxis& axis, size_t size) {
    return static_cast<size_t>(axis.OutputSize(static_cast<int64_t>(size)));
  };
  return {.batch = shape.batch,
          .input_size = {shape.height, shape.width},
          .output_size = {slide(window.height, shape.height), slide(window.width, shape.width)}};
}

size_t CountTasks(const Layer& layer, size_t pixels, size_t threads) {
  // In products. Less takes longer to hand to another core than to do.
  constexpr double kLeastTask = 1 << 19;
  // Several, so that the threads finish together.
  constexpr double kTasksPerThread = 4;
  // Staging and requantizing a value take as long as this many products.
  const size_t overhead = layer.is_depthwise ? 32 : 16;
  // And fetching a weight as long as this many pixels.
  constexpr size_t kFetching = 3;
  const double work = static_cast<double>(pixels + kFetching) *
                      static_cast<double>(layer.padded_channels) *
                      static_cast<double>(layer.bytes_per_channel + overhead);
  if (threads == 1 || work < 2 * kLeastTask) return 1;
  const double rounds = work / (kLeastTask * kTasksPerThread * static_cast<double>(threads));
  return threads * static_cast<size_t>(std::clamp(rounds, 1.0, kTasksPerThread));
}

}  // namespace

Job::Job(const Layer& layer, const Method& method, const Shape& input, size_t threads)
    : layer_(&layer),
      method_(&method),
      images_(Measure(layer.window, input)),
      panels_(layer.panels()) {
  constexpr size_t kFewPixels = 16;
  const size_t pixels = images_.batch * images_.output_size.height * images_.output_size.width;
  if (pixels == 0) return;
  if (pixels < kFewPixels && method.for_few_pixels != nullptr) method_ = method.for_few_pixels;
  const Rows rows = method_->rows(layer, images_);
  const size_t tasks = CountTasks(layer, pixels, threads);
  // Split the rows first: tasks that share rows each prepare the same inputs.
  size_t parts =
      std::max(DivideUp(rows.count, rows.most), std::min(tasks, rows.count / rows.least));
  if (tasks > 1 && parts > 1) parts = RoundUp(parts, threads);
  rows_ = rows.count;
  block_rows_ = RoundUp(DivideUp(rows_, parts), rows.step);
  row_parts_ = DivideUp(rows_, block_rows_);
  panel_parts_ = std::min(panels_, DivideUp(tasks, row_parts_));
  threads_ = tasks == 1 ? 1 : threads;
  thread_bytes_ = method_->scratch_bytes(layer, images_, std::min(rows_, block_rows_));
}

void Job::Run(const int8_t* input, const RowGrid* grids, void* output, std::byte* scratch,
              pthreadpool_t pool, const runtime::Activation* activation) {
  images_.input = input;
  images_.grids = grids;
  images_.output = output;
  images_.activation = activation;
  scratch_ = scratch;
  if (threads_ > 1 && pool != nullptr) {
    return pthreadpool_parallelize_2d_with_thread(pool, RunBlock, this, row_parts_, panel_parts_,
                                                  /*flags=*/0);
  }
  for (size_t row = 0; row < rows_; row += block_rows_) {
    method_->run(*layer_, images_, {row, std::min(block_rows_, rows_ - row), 0, panels_}, scratch);
  }
}

void Job::RunBlock(void* context, size_t thread, size_t row_part, size_t panel_part) {
  const Job& job = *static_cast<const Job*>(context);
  const size_t first_row = row_part * job.block_rows_;
  const Block block{.first_row = first_row,
                    .rows = std::min(job.block_rows_, job.rows_ - first_row),
                    .first_panel = panel_part * job.panels_ / job.panel_parts_,
                    .end_panel = (panel_part + 1) * job.panels_ / job.panel_parts_};
  job.method_->run(*job.layer_, job.images_, block, job.scratch_ + thread * job.thread_bytes_);
}

}  // namespace tare::x86
