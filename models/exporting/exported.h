#ifndef TARE_MODELS_EXPORTING_EXPORTED_H_
#define TARE_MODELS_EXPORTING_EXPORTED_H_

#include <cstddef>
#include <vector>

#include "models/graph/shape.h"

namespace tare::exporting {

struct Exported {
  std::vector<std::byte> file;
  // The model's named dimensions that have one size in the file.
  DimSizes fixed;
};

}  // namespace tare::exporting

#endif  // TARE_MODELS_EXPORTING_EXPORTED_H_
