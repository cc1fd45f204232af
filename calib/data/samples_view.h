#ifndef TARE_CALIB_DATA_SAMPLES_VIEW_H_
#define TARE_CALIB_DATA_SAMPLES_VIEW_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "calib/data/feeder.h"
#include "calib/data/calibration_data.h"

namespace tare {

// Some samples of a data set.
class CalibrationData : public CalibrationData {
 public:
  // The feeder must outlive it. `where` names the data in errors.
  CalibrationData(Feeder& feeder, std::vector<int64_t> samples, std::string where)
      : feeder_(feeder), samples_(std::move(samples)), where_(std::move(where)) {}

  // If there are more than it asks for, they are spread among those.
  std::vector<int64_t> Select(const Selection& selection) const;

  Status ForEach(const Selection& selection, const std::string& activity,
                 const Consumer& consume) override;

 private:
  Feeder& feeder_;
  std::vector<int64_t> samples_;
  std::string where_;
};

}  // namespace tare

#endif  // TARE_CALIB_DATA_SAMPLES_VIEW_H_
