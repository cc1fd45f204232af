#ifndef TARE_SDK_RUNTIME_KERNELS_X86_JOB_H_
#define TARE_SDK_RUNTIME_KERNELS_X86_JOB_H_

#include <pthreadpool.h>

#include <cstddef>
#include <cstdint>

#include "sdk/runtime/kernels/x86/method.h"

namespace tare::x86 {

// Of NHWC images.
struct Shape {
  size_t batch;
  size_t height;
  size_t width;
};

// A layer's work on one shape, cut into blocks.
class Job {
 public:
  Job() = default;
  Job(const Layer& layer, const Method& method, const Shape& input, size_t threads);

  size_t scratch_bytes() const { return threads_ * thread_bytes_; }

  // `output` is of floats if each pixel has a grid, and of codes if `grids` is null. `scratch` is
  // 64-byte aligned. Reads up to 16 bytes past the input, writes nothing past the output, and does
  // not allocate. An activation is applied to each block of int8 results, by the thread that wrote
  // it.
  void Run(const int8_t* input, const RowGrid* grids, void* output, std::byte* scratch,
           pthreadpool_t pool, const runtime::Activation* activation = nullptr);

 private:
  static void RunBlock(void* context, size_t thread, size_t row_part, size_t panel_part);

  const Layer* layer_ = nullptr;
  const Method* method_ = nullptr;
  Images images_{};
  size_t rows_ = 0;
  size_t block_rows_ = 0;
  size_t row_parts_ = 0;
  size_t panels_ = 0;
  size_t panel_parts_ = 0;
  size_t threads_ = 1;
  size_t thread_bytes_ = 0;
  std::byte* scratch_ = nullptr;
};

}  // namespace tare::x86

#endif  // TARE_SDK_RUNTIME_KERNELS_X86_JOB_H_
