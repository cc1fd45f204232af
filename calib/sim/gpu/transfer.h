#ifndef TARE_CALIB_SIM_GPU_TRANSFER_H_
#define TARE_CALIB_SIM_GPU_TRANSFER_H_

#include <ATen/core/Tensor.h>

#include <functional>
#include <span>
#include <vector>

#include "sdk/base/errors.h"

// Between the host and a GPU, with as little waiting as can be. Where the device is the CPU,
// nothing is copied.
namespace tare::gpu {

// Queues a copy through pinned memory, and does not wait for it.
at::Tensor Upload(const at::Tensor& tensor, at::Device device);
std::vector<at::Tensor> Upload(std::span<const at::Tensor> tensors, at::Device device);

// Waits for the GPU. The result is in pinned memory.
at::Tensor Download(const at::Tensor& tensor);

// Gathers all that the host wants to know, so that one copy and one wait fetch it.
class Readback {
 public:
  // Gets the tensors dense, and on the host.
  using Reader = std::function<Status(std::span<const at::Tensor>)>;

  explicit Readback(at::Device device) : device_(device) {}

  // On the CPU the reader is called at once, and otherwise by Finish. Elements are of 4 or 8
  // bytes, and must not change until then.
  Status Add(std::vector<at::Tensor> tensors, Reader reader);

  // Calls the readers in their order, up to the first that fails.
  Status Finish();

 private:
  struct Request {
    std::vector<at::Tensor> tensors;
    Reader reader;
  };

  at::Device device_;
  std::vector<Request> waiting_;
};

}  // namespace tare::gpu

#endif  // TARE_CALIB_SIM_GPU_TRANSFER_H_
