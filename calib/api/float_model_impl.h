#ifndef TARE_CALIB_API_FLOAT_MODEL_IMPL_H_
#define TARE_CALIB_API_FLOAT_MODEL_IMPL_H_

#include "calib/api/model_file.h"
#include "calib/api/models.h"

namespace tare {

struct FloatModel::Impl : ModelFile {};

}  // namespace tare

#endif  // TARE_CALIB_API_FLOAT_MODEL_IMPL_H_
