#ifndef TARE_CALIB_API_DOCTOR_H_
#define TARE_CALIB_API_DOCTOR_H_

#include <string>
#include <vector>

namespace tare {

// One thing that Tare can use, as this machine has it.
struct Finding {
  std::string name;
  std::string found;
  // Empty if nothing is lacking.
  std::string remedy;
};

std::vector<Finding> ExamineMachine(int threads);

}  // namespace tare

#endif  // TARE_CALIB_API_DOCTOR_H_
