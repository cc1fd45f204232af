// LibTorch's operators on the emulated GPU. Each of its tensors is a disguise of one on the CPU.
#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>

#include <cstdlib>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/emulated_gpu.h"

namespace tare::gpu {
namespace {

c10::Storage Disguised(const c10::Storage& host) {
  static const char* const kLimit = std::getenv("TARE_EMULATED_GPU_BYTES");
  TORCH_CHECK_WITH(OutOfMemoryError, kLimit == nullptr || host.nbytes() <= std::stoul(kLimit),
                   "CUDA out of memory. Tried to allocate ", host.nbytes(), " bytes");
  const auto release = [](void* kept) { delete static_cast<c10::Storage*>(kept); };
  return {c10::Storage::use_byte_size_t(), host.nbytes(),
          at::DataPtr(host.mutable_data(), new c10::Storage(host), release, {at::kPrivateUse1, 0})};
}

at::Tensor Over(c10::Storage storage, c10::DispatchKey key, const at::Tensor& like) {
  at::Tensor tensor = at::detail::make_tensor<c10::TensorImpl>(
      std::move(storage), c10::DispatchKeySet(key), like.dtype());
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(like.sizes(), like.strides(),
                                                      like.storage_offset());
  return tensor;
}

at::Tensor OnHost(const at::Tensor& tensor) {
  if (tensor.is_cpu()) return tensor;
  return Over(*static_cast<c10::Storage*>(tensor.storage().data_ptr().get_context()),
              c10::DispatchKey::CPU, tensor);
}

// The arguments and results of one operator.
class Crossing {
 public:
  explicit Crossing(std::string name) : name_(std::move(name)) {}

  c10::IValue ToHost(const c10::IValue& value) {
    if (value.isDevice()) return at::Device(at::kCPU);
    return Mapped(value, [&](const at::Tensor& tensor) {
      // As on CUDA, only a number in arithmetic may stay on the host.
      TORCH_CHECK(!tensor.is_cpu() || (tensor.dim() == 0 && !name_.starts_with("aten::_fused")),
                  name_, " got a tensor that was left on the host");
      return arguments_.emplace_back(tensor, OnHost(tensor)).second;
    });
  }

  c10::IValue ToGpu(const c10::IValue& value) const {
    return Mapped(value, [&](const at::Tensor& tensor) {
      for (const auto& [given, on_host] : arguments_) {
        if (!tensor.is_same(on_host)) continue;
        // The operator may have resized it.
        given.unsafeGetTensorImpl()->set_storage_keep_dtype(Disguised(tensor.storage()));
        given.unsafeGetTensorImpl()->set_sizes_and_strides(tensor.sizes(), tensor.strides());
        return given;
      }
      return Over(Disguised(tensor.storage()), c10::DispatchKey::PrivateUse1, tensor);
    });
  }

 private:
  static c10::IValue Mapped(const c10::IValue& value,
                            const std::function<at::Tensor(const at::Tensor&)>& map) {
    if (value.isTensor() && value.toTensor().defined()) return map(value.toTensor());
    if (value.isOptionalTensorList()) {
      c10::List<std::optional<at::Tensor>> indices;
      for (const c10::IValue& index : value.toListRef()) {
        indices.push_back(Mapped(index, map).toOptional<at::Tensor>());
      }
      return indices;
    }
    if (!value.isTensorList()) return value;
    std::vector<at::Tensor> tensors = value.toTensorVector();
    for (at::Tensor& tensor : tensors) tensor = map(tensor);
    return tensors;
  }

  std::string name_;
  std::vector<std::pair<at::Tensor, at::Tensor>> arguments_;
};

void RunOnHost(const c10::OperatorHandle& op, c10::Stack* stack) {
  const std::string& name = op.schema().name();
  Crossing crossing(name);
  for (c10::IValue& argument : std::span(*stack).last(op.schema().arguments().size())) {
    argument = crossing.ToHost(argument);
  }
  op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
  for (c10::IValue& result : std::span(*stack).last(op.schema().returns().size())) {
    // A number, or a size that depends on the data.
    if (result.isScalar() || name == "aten::nonzero") ++TheEmulation().waits;
    result = crossing.ToGpu(result);
  }
}

at::Tensor Copy(const at::Tensor& from, const at::Tensor& to, bool non_blocking) {
  if (from.is_cpu()) ++TheEmulation().uploads;
  if (to.is_cpu() || (from.is_cpu() && !(non_blocking && from.is_pinned()))) ++TheEmulation().waits;
  OnHost(to).copy_(OnHost(from));
  return to;
}

// With CUDA's limits. The CPU's own saturates without VNNI.
at::Tensor& MultiplyBytes(const at::Tensor& a, const at::Tensor& b, at::Tensor& result) {
  using enum Emulation::Products;
  TORCH_CHECK(a.size(0) > 16 && b.size(0) % 8 == 0 && b.size(1) % 8 == 0 && a.is_contiguous() &&
                  b.t().is_contiguous() && result.is_contiguous() &&
                  TheEmulation().products != kRefused,
              "CUDA error: CUBLAS_STATUS_NOT_SUPPORTED");
  const at::Tensor exact = OnHost(a).to(at::kDouble).mm(OnHost(b).to(at::kDouble));
  OnHost(result).copy_(TheEmulation().products == kWrong ? exact.to(at::kBFloat16) : exact);
  return result;
}

// NOLINTBEGIN(readability-identifier-naming)
TORCH_LIBRARY_IMPL(_, PrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<&RunOnHost>());
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  library.impl("_copy_from", Copy);
  library.impl("_int_mm.out", MultiplyBytes);
  // These have kernels for all devices, which would refuse this one.
  for (const char* name : {"_convolution", "convolution_backward"}) {
    library.impl(name, torch::CppFunction::makeFromBoxedFunction<&RunOnHost>());
  }
}
// NOLINTEND(readability-identifier-naming)

}  // namespace
}  // namespace tare::gpu
