#include "calib/sim/gpu/transfer.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace tare::gpu {
namespace {

at::Tensor PinnedCopy(const at::Tensor& tensor) {
  // LibTorch would wake its threads for far less, which takes longer than the copy.
  constexpr size_t kBytesForOneThread = size_t{4} << 20;
  at::Tensor pinned = at::empty(tensor.sizes(), at::dtype(tensor.dtype()).pinned_memory(true));
  if (!tensor.is_cpu() || !tensor.is_contiguous() || tensor.requires_grad() ||
      tensor.nbytes() > kBytesForOneThread) {
    return pinned.copy_(tensor);
  }
  std::copy_n(static_cast<const std::byte*>(tensor.const_data_ptr()), tensor.nbytes(),
              static_cast<std::byte*>(pinned.mutable_data_ptr()));
  return pinned;
}

// Of a dense tensor.
at::Tensor AsWords(const at::Tensor& tensor) {
  // Unlike a reshape, this gives a single element a stride of 1 too.
  return tensor.as_strided({tensor.numel()}, {1}).view(at::kInt);
}

}  // namespace

at::Tensor Upload(const at::Tensor& tensor, at::Device device) {
  if (!tensor.defined() || !tensor.is_cpu() || device.is_cpu()) return tensor;
  // LibTorch keeps this block from being reused until the copy is done. It could not keep the
  // caller from refilling a pinned one of its own.
  return PinnedCopy(tensor).to(device, tensor.scalar_type(), /*non_blocking=*/true);
}

std::vector<at::Tensor> Upload(std::span<const at::Tensor> tensors, at::Device device) {
  std::vector<at::Tensor> uploaded;
  for (const at::Tensor& tensor : tensors) uploaded.push_back(Upload(tensor, device));
  return uploaded;
}

at::Tensor Download(const at::Tensor& tensor) {
  return tensor.is_cpu() ? tensor : PinnedCopy(tensor);
}

Status Readback::Add(std::vector<at::Tensor> tensors, Reader reader) {
  for (at::Tensor& tensor : tensors) tensor = tensor.detach().contiguous();
  if (device_.is_cpu()) return reader(tensors);
  waiting_.push_back({std::move(tensors), std::move(reader)});
  return {};
}

Status Readback::Finish() {
  std::vector<Request> requests = std::exchange(waiting_, {});
  std::vector<at::Tensor*> remote;
  std::vector<at::Tensor> words;
  for (Request& request : requests) {
    for (at::Tensor& tensor : request.tensors) {
      if (tensor.is_cpu()) continue;
      remote.push_back(&tensor);
      words.push_back(AsWords(tensor));
    }
  }
  if (!remote.empty()) {
    const at::Tensor fetched = Download(at::cat(words));
    const auto* next = static_cast<const std::byte*>(fetched.const_data_ptr());
    for (at::Tensor* tensor : remote) {
      *tensor = at::empty(tensor->sizes(), tensor->scalar_type());
      std::memcpy(tensor->mutable_data_ptr(), next, tensor->nbytes());
      next += tensor->nbytes();
    }
  }
  for (const Request& request : requests) TARE_RETURN_IF_ERROR(request.reader(request.tensors));
  return {};
}

}  // namespace tare::gpu
