#ifndef TARE_CALIB_DATA_LABEL_CHECKS_H_
#define TARE_CALIB_DATA_LABEL_CHECKS_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "calib/data/dataset.h"

namespace tare {

// Says why the data has no labels, if it has none. `otherwise` is what to do without them.
Status RequireLabels(const DataLayout& layout, std::string_view otherwise);

// Whether the data's classes are the model's. `indices` say which samples the labels belong to.
Status CheckLabels(std::span<const int64_t> labels, std::span<const int64_t> indices,
                   int64_t classes, const Dataset& data);

}  // namespace tare

#endif  // TARE_CALIB_DATA_LABEL_CHECKS_H_
