#ifndef TARE_CALIB_DATA_ARRAYS_BINDING_H_
#define TARE_CALIB_DATA_ARRAYS_BINDING_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "calib/data/arrays/stored_array.h"
#include "calib/data/dataset.h"
#include "sdk/base/errors.h"

namespace tare {

enum class Relayout : uint8_t { kNone, kToChannelsFirst, kToChannelsLast };

// Where one input finds its values.
struct InputBinding {
  size_t entry = 0;
  Relayout relayout = Relayout::kNone;
};

struct Binding {
  std::vector<InputBinding> inputs;
  // Without labels.
  DataLayout layout;
};

// Decides from names and shapes alone which array feeds each input, and how.
Result<Binding> BindArrays(std::span<const ArrayEntry> entries, std::span<const DataInput> inputs);

// "array 'images'", or "the array" if it has no name.
std::string Describe(const ArrayEntry& entry);

}  // namespace tare

#endif  // TARE_CALIB_DATA_ARRAYS_BINDING_H_
