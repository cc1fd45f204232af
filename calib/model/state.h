#ifndef TARE_CALIB_MODEL_STATE_H_
#define TARE_CALIB_MODEL_STATE_H_

#include <ATen/core/Tensor.h>

#include <map>
#include <string>

namespace tare {

// Dense tensors of float32, float64, int8, int32, int64 or bool, by name.
using State = std::map<std::string, at::Tensor>;

}  // namespace tare

#endif  // TARE_CALIB_MODEL_STATE_H_
