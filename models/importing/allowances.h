#ifndef TARE_MODELS_IMPORTING_ALLOWANCES_H_
#define TARE_MODELS_IMPORTING_ALLOWANCES_H_

#include <cstdint>
#include <string_view>

#include "models/importing/limits.h"
#include "sdk/base/errors.h"

namespace tare::importing {

// How much of something one import may still use.
class Allowance {
 public:
  Allowance(std::string_view name, std::string_view unit, int64_t limit)
      : name_(name), unit_(unit), limit_(limit) {}

  void Raise(int64_t amount) { limit_ += amount; }
  Status Spend(double amount);

 private:
  std::string_view name_;
  std::string_view unit_;
  int64_t limit_;
  double spent_ = 0;
};

// A model shares these with its branches, loops and functions.
struct Allowances {
  Allowance constants{"the constants", "bytes", kSpareConstantBytes};
  Allowance copies{"the copies of constants for their readers", "bytes", kSpareCopyBytes};
  Allowance work{"the computations on constants", "operations", kMaxConstantWork};
  Allowance steps{"its nodes, with each step of a loop,", "nodes", 2 * kMaxNodes};
};

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_ALLOWANCES_H_
