#include "calib/ptq/search/allocation.h"

#include <fmt/format.h>
#include <interfaces/highs_c_api.h>

#include <algorithm>
#include <memory>
#include <utility>

namespace tare::search {
namespace {

// An integer program whose variables are 0 or 1.
class Program {
 public:
  Program() : solver_(Highs_create(), Highs_destroy) {
    Highs_setBoolOptionValue(solver_.get(), "output_flag", 0);
    Highs_setIntOptionValue(solver_.get(), "threads", 1);
    Highs_setDoubleOptionValue(solver_.get(), "mip_rel_gap", 1e-6);
    // So that a variable near 1 cannot save a whole byte of a large layer.
    Highs_setDoubleOptionValue(solver_.get(), "mip_feasibility_tolerance", 1e-9);
  }

  HighsInt AddVariable(double cost) {
    Highs_addCol(solver_.get(), cost, 0, 1, 0, nullptr, nullptr);
    Highs_changeColIntegrality(solver_.get(), count_, kHighsVarTypeInteger);
    return count_++;
  }

  // Without coefficients, all are 1.
  void BoundSum(std::span<const HighsInt> variables, double lowest, double highest,
                std::vector<double> coefficients = {}) {
    coefficients.resize(variables.size(), 1);
    Highs_addRow(solver_.get(), lowest, highest, static_cast<HighsInt>(variables.size()),
                 variables.data(), coefficients.data());
  }

  // Empty if nothing keeps the bounds.
  Result<std::vector<double>> Minimize() {
    Highs_run(solver_.get());
    const HighsInt status = Highs_getModelStatus(solver_.get());
    if (status == kHighsModelStatusInfeasible) return std::vector<double>();
    if (status != kHighsModelStatusOptimal) {
      return Internal(fmt::format(
          "HiGHS ended with model status {}; this is a fault in Tare, please report it", status));
    }
    std::vector<double> values(count_);
    Highs_getSolution(solver_.get(), values.data(), nullptr, nullptr, nullptr);
    return values;
  }

 private:
  std::unique_ptr<void, void (*)(void*)> solver_;
  HighsInt count_ = 0;
};

}  // namespace

Result<std::optional<std::vector<size_t>>> Allocate(std::span<const std::vector<Option>> lists,
                                                    int64_t most_bytes,
                                                    std::span<const std::vector<size_t>> excluded) {
  // The solver's tolerances are absolute, and errors span many orders of magnitude.
  constexpr double kLargestCost = 1e6;
  double largest = 0;
  for (const std::vector<Option>& options : lists) {
    largest = std::max(largest, std::ranges::max(options, {}, &Option::error).error);
  }
  Program program;
  std::vector<std::vector<HighsInt>> variables;
  std::vector<HighsInt> all;
  std::vector<double> bytes;
  for (const std::vector<Option>& options : lists) {
    variables.emplace_back();
    for (const Option& option : options) {
      all.push_back(program.AddVariable(largest > 0 ? option.error / largest * kLargestCost : 0));
      variables.back().push_back(all.back());
      bytes.push_back(static_cast<double>(option.bytes));
    }
    program.BoundSum(variables.back(), 1, 1);
  }
  program.BoundSum(all, 0, static_cast<double>(most_bytes), bytes);
  for (const std::vector<size_t>& indices : excluded) {
    std::vector<HighsInt> taken;
    for (size_t i = 0; i < indices.size(); ++i) taken.push_back(variables[i][indices[i]]);
    program.BoundSum(taken, 0, static_cast<double>(taken.size()) - 1);
  }

  TARE_ASSIGN_OR_RETURN(const std::vector<double> values, program.Minimize());
  if (values.empty()) return std::optional<std::vector<size_t>>();
  std::vector<size_t> indices;
  for (const std::vector<HighsInt>& own : variables) {
    indices.push_back(std::ranges::max_element(own, {}, [&](HighsInt v) { return values[v]; }) -
                      own.begin());
  }
  return std::optional(std::move(indices));
}

}  // namespace tare::search
