#ifndef TARE_CALIB_DATA_SHAPE_GROUPS_H_
#define TARE_CALIB_DATA_SHAPE_GROUPS_H_

#include <cstdint>
#include <map>
#include <vector>

#include "calib/data/dataset.h"

namespace tare {

// Sorts a data set's samples by their shapes.
class ShapeGroups {
 public:
  // One for each input.
  using Shapes = std::vector<std::vector<int64_t>>;

  // The next `count` samples.
  void Add(const Shapes& shapes, int64_t count);
  int64_t samples() const { return std::ssize(groups_); }
  // Sets the layout's samples, shapes and groups. There must be a sample.
  void Describe(DataLayout& layout) const;

 private:
  // In the order of their first samples.
  std::map<Shapes, int32_t> numbers_;
  std::vector<int32_t> groups_;
};

}  // namespace tare

#endif  // TARE_CALIB_DATA_SHAPE_GROUPS_H_
