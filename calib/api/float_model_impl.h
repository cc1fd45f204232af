#ifndef TARE_CALIB_API_FLOAT_MODEL_IMPL_H_
#define TARE_CALIB_API_FLOAT_MODEL_IMPL_H_

#include <filesystem>

#include "calib/api/tare_host.h"
#include "models/graph/graph.h"

namespace tare {

struct FloatModel::Impl {
  std::filesystem::path path;
  Graph graph;
};

}  // namespace tare

#endif  // TARE_CALIB_API_FLOAT_MODEL_IMPL_H_
