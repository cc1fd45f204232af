#include "calib/scheme/quantizers/names.h"

namespace tare {

std::string_view NameOf(Target target) {
  return target == Target::kWeights ? "weights" : "activations";
}

std::string_view NameOf(GridKind kind) {
  switch (kind) {
    case GridKind::kPowerOfTwo:
      return "power-of-two";
    case GridKind::kSymmetric:
      return "symmetric";
    case GridKind::kUniform:
      return "uniform";
  }
  return "unknown";
}

std::vector<std::pair<std::string, GridKind>> GridKindNames() {
  std::vector<std::pair<std::string, GridKind>> names;
  for (const GridKind kind : {GridKind::kPowerOfTwo, GridKind::kSymmetric, GridKind::kUniform}) {
    names.emplace_back(NameOf(kind), kind);
  }
  return names;
}

}  // namespace tare
