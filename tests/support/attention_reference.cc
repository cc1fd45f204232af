#include "tests/support/attention_reference.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace tare::reference {
namespace {

std::vector<double> OnSteps(std::vector<double> row, float steps) {
  float range = 0x1p-40f;
  for (const double x : row) range = std::max(range, static_cast<float>(std::abs(x)));
  for (double& x : row) x = std::nearbyint(static_cast<float>(x) * (steps / range)) * range / steps;
  return row;
}

double LargestOf(const std::vector<double>& row) {
  return std::max({std::ranges::max(row), -std::ranges::min(row), 0x1p-40});
}

}  // namespace

Array Attend(const Attention& op, const Inputs& in, bool rounds) {
  const Index& sizes = in[0]->shape;
  const int64_t group = sizes[2] / in[1]->shape[2];
  const auto row_of = [&](size_t input, Index at, float steps) {
    std::vector<double> row;
    for (at.push_back(0); at[3] < in[input]->shape[3]; ++at[3]) row.push_back(in[input]->At(at));
    return rounds ? OnSteps(row, steps) : row;
  };
  Array output{{sizes[0], sizes[1], sizes[2], in[2]->shape[3]}};
  ForEachIndex({sizes[0], sizes[1], sizes[2]}, [&](const Index& at) {
    const int64_t keys = op.capacity > 0 ? at[1] + 1 : in[1]->shape[1];
    const std::vector<double> query = row_of(0, at, 2047);
    std::vector<double> weights;
    std::vector<std::vector<double>> values;
    for (int64_t j = 0; j < keys; ++j) {
      const std::vector<double> key = row_of(1, {at[0], j, at[2] / group}, 2047);
      weights.push_back(op.scale * std::inner_product(key.begin(), key.end(), query.begin(), 0.0) -
                        (in[3]->At({at[0], j}) != 0 ? 0 : 0x1p100) +
                        in[4]->At({at[2], std::min(keys - 1 - j, in[4]->shape[1] - 1)}));
      values.push_back(row_of(2, {at[0], j, at[2] / group}, 127));
    }
    const double largest = std::ranges::max(weights);
    double total = 0;
    for (double& weight : weights) total += weight = std::exp(weight - largest);
    for (int64_t j = 0; j < keys; ++j) weights[j] *= LargestOf(values[j]) / 127 / total;
    if (rounds) weights = OnSteps(weights, 32767);
    for (size_t i = 0; i < values[0].size(); ++i) {
      double& sum = output.elements.emplace_back();
      for (int64_t j = 0; j < keys; ++j)
        sum += weights[j] * values[j][i] * 127 / LargestOf(values[j]);
    }
  });
  return output;
}

double Element(const TokenPositions& /*op*/, const Inputs& in, const Index& at) {
  double count = 0;
  for (int64_t before = 0; before < at[1]; ++before) count += in[0]->At({at[0], before});
  return count;
}

}  // namespace tare::reference
