#include "calib/sim/gpu/side_thread.h"

#include <ATen/Parallel.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <omp.h>

#include <algorithm>
#include <utility>

namespace tare::gpu {

using c10::impl::VirtualGuardImpl;

SideThread::SideThread(at::Device device)
    : main_(VirtualGuardImpl(device.type()).getStream(device)),
      own_(VirtualGuardImpl(device.type()).getNewStream(device)),
      pool_(/*pool_size=*/1, /*numa_node_id=*/-1, [] {
        // at::set_num_threads would change the whole process.
        omp_set_num_threads(std::max(at::get_num_threads() / 2, 1));
      }) {}

void SideThread::Run(std::function<void()> task) {
  pool_.run([this, task = std::move(task)] {
    const c10::StreamGuard guard(own_);
    task();
  });
}

void SideThread::HandOver(std::span<const at::Tensor> tensors) const {
  own_.synchronize();
  // Or the next task could get their memory while kernels still read it.
  for (const at::Tensor& tensor : tensors) {
    VirtualGuardImpl(main_.device_type()).recordDataPtrOnStream(tensor.storage().data_ptr(), main_);
  }
}

}  // namespace tare::gpu
