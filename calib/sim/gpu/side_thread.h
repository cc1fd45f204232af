#ifndef TARE_CALIB_SIM_GPU_SIDE_THREAD_H_
#define TARE_CALIB_SIM_GPU_SIDE_THREAD_H_

#include <ATen/core/Tensor.h>
#include <c10/core/Stream.h>
#include <c10/core/thread_pool.h>

#include <functional>
#include <span>

namespace tare::gpu {

// A thread with a stream of its own, so that its copies run beside the kernels of the thread that
// made it. Its parallel loops take half of the cores.
class SideThread {
 public:
  explicit SideThread(at::Device device);
  SideThread(const SideThread&) = delete;
  SideThread& operator=(const SideThread&) = delete;
  ~SideThread() { pool_.waitWorkComplete(); }

  // The task must not throw.
  void Run(std::function<void()> task);
  // For a task to call: waits until the tensors are ready, and lets the other thread use them.
  void HandOver(std::span<const at::Tensor> tensors) const;

 private:
  c10::Stream main_;
  c10::Stream own_;
  c10::ThreadPool pool_;
};

}  // namespace tare::gpu

#endif  // TARE_CALIB_SIM_GPU_SIDE_THREAD_H_
