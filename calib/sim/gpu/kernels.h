#ifndef TARE_CALIB_SIM_GPU_KERNELS_H_
#define TARE_CALIB_SIM_GPU_KERNELS_H_

#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>

#include <type_traits>
#include <vector>

#include "calib/sim/gpu/cuda/passes.h"  // IWYU pragma: export
#include "calib/sim/gpu/transfer.h"

// Tare's own kernels, on LibTorch's tensors.
namespace tare::gpu {

// Queues a pass on LibTorch's current stream. Throws if it cannot.
using Launcher = void (*)(const cuda::Pass& pass, float* scratch, at::Device device);

// OpenGpu calls it, so that only a program for CUDA links the kernels.
void SetLauncher(Launcher launcher, bool has_bfloat16);

void Launch(const cuda::Pass& pass, at::Device device);

// Of the gradients between integer layers. It is bfloat16 where tensor cores take that, unless the
// program has turned TF32 off for cuDNN, and so asked for float32 throughout.
at::ScalarType GradientType();

// Calls visit.template operator()<Gradient>(), with the kernels' name for a type of gradient.
auto WithGradientType(at::ScalarType type, const auto& visit) {
  return type == at::kBFloat16 ? visit.template operator()<cuda::Bfloat16>()
                               : visit.template operator()<float>();
}

// Queues a copy of a pass's table, and does not wait for it.
template <typename Entry>
at::Tensor UploadTable(const std::vector<Entry>& table, at::Device device) {
  const auto bytes = static_cast<int64_t>(table.size() * sizeof(Entry));
  return Upload(at::from_blob(const_cast<Entry*>(table.data()), {bytes}, at::kByte), device);
}

// Gives a pass its pointers, and sees to it that all are for one device.
class Addresses {
 public:
  explicit Addresses(at::Device device) : device_(device) {}

  // The tensor must be dense. Null if it is undefined.
  template <typename T>
  T* Of(const at::Tensor& tensor) const {
    if (!tensor.defined()) return nullptr;
    TORCH_CHECK(tensor.device() == device_ && tensor.is_contiguous(),
                "a kernel needs dense tensors on ", device_, ", and got one on ", tensor.device());
    if constexpr (std::is_arithmetic_v<T>) {
      return tensor.mutable_data_ptr<T>();
    } else {
      return static_cast<T*>(tensor.mutable_data_ptr());
    }
  }

 private:
  at::Device device_;
};

}  // namespace tare::gpu

#endif  // TARE_CALIB_SIM_GPU_KERNELS_H_
