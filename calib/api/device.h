#ifndef TARE_CALIB_API_DEVICE_H_
#define TARE_CALIB_API_DEVICE_H_

#include <c10/core/Device.h>

#include <string>
#include <string_view>

#include "calib/api/options.h"
#include "calib/base/interface/worker_group.h"
#include "sdk/base/errors.h"

namespace tare {

// Where LibTorch computes.
struct ChosenDevice {
  c10::Device device = c10::kCPU;
  // For `auto`: the GPU's name, or why there is none.
  std::string remark;

  std::string_view name() const { return device.is_cpu() ? "cpu" : "cuda"; }
  void Announce() const;
};

// Each worker gets a GPU of its own, or all get the CPU.
Result<ChosenDevice> ChooseDevice(DeviceChoice choice, WorkerGroup& workers = WorkerGroup::Solo());

}  // namespace tare

#endif  // TARE_CALIB_API_DEVICE_H_
