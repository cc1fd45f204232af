#include "models/importing/allowances.h"

#include <fmt/format.h>

namespace tare::importing {

Status Allowance::Spend(double amount) {
  spent_ += amount;
  if (spent_ <= static_cast<double>(limit_)) return {};
  return InvalidModel(
      fmt::format("{} exceed the limit of {} {} for a file of this size; export the model for "
                  "smaller inputs, or a part of it",
                  name_, limit_, unit_));
}

}  // namespace tare::importing
