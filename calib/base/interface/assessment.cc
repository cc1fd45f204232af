#include "calib/base/interface/assessment.h"

namespace tare {

std::vector<Likeness> FinestParts(const Assessment& found) {
  std::vector<Likeness> finest;
  for (const Likeness& output : found.outputs) {
    if (output.parts.empty()) finest.push_back(output);
    for (const Likeness& part : output.parts) {
      finest.push_back(part);
      finest.back().name = output.name + ", part " + part.name;
    }
  }
  return finest;
}

}  // namespace tare
