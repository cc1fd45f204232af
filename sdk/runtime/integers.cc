#include "sdk/runtime/integers.h"

#include <cmath>
#include <optional>
#include <string>

#include "sdk/arith/integer.h"
#include "sdk/format/integers.h"
#include "sdk/ops/misfit.h"

namespace tare::runtime {
namespace {

std::optional<int64_t> IntegerAt(tare_type type, const void* elements, size_t i) {
  if (type == TARE_INT32) return static_cast<const int32_t*>(elements)[i];
  if (type == TARE_INT64) return static_cast<const int64_t*>(elements)[i];
  const float number = static_cast<const float*>(elements)[i];
  // A larger float may be another integer that was rounded.
  if (!(std::abs(number) <= 0x1p24f) || number != std::trunc(number)) return std::nullopt;
  return static_cast<int64_t>(number);
}

}  // namespace

Status WriteIntegers(tare_type type, const void* elements, const schema::Port& port,
                     const Operand& input) {
  const int64_t limit = port.magnitude_limit();
  // Any number but 0 is true.
  const ElementType range = input.type == ElementType::kBool ? ElementType::kInt64 : input.type;
  const int64_t lowest = port.only_value().value_or(limit > 0 ? -limit : LowestOf(range));
  const int64_t highest = port.only_value().value_or(limit > 0 ? limit : HighestOf(range));
  for (size_t i = 0, count = input.count(); i < count; ++i) {
    const std::optional<int64_t> number = IntegerAt(type, elements, i);
    if (!number || *number < lowest || *number > highest) {
      return number ? Misfit({"element ", i, " is no integer from ", lowest, " to ", highest},
                             StatusCode::kInvalidArgument)
                    : Misfit({"element ", i,
                              " is no integer from -2^24 to 2^24; pass larger ones as TARE_INT64"},
                             StatusCode::kInvalidArgument);
    }
    format::StoreIntegers({&*number, 1}, input.type, input.element(i));
  }
  return {};
}

Status ReadIntegers(const Operand& output, tare_type type, void* elements) {
  const size_t count = output.count();
  if (type == TARE_INT64) {
    format::LoadIntegers(output.data, output.type, {static_cast<int64_t*>(elements), count});
    return {};
  }
  for (size_t i = 0; i < count; ++i) {
    int64_t number = 0;
    format::LoadIntegers(output.element(i), output.type, {&number, 1});
    if (type == TARE_FLOAT32) {
      static_cast<float*>(elements)[i] = static_cast<float>(number);
    } else if (number == static_cast<int32_t>(number)) {
      static_cast<int32_t*>(elements)[i] = static_cast<int32_t>(number);
    } else {
      return Misfit({"element ", i, " is ", number, ", which int32 cannot hold; use TARE_INT64"},
                    StatusCode::kInvalidArgument);
    }
  }
  return {};
}

}  // namespace tare::runtime
