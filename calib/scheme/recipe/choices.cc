#include "calib/scheme/recipe/choices.h"

#include <algorithm>
#include <optional>

#include "models/quant/precision.h"
#include "sdk/arith/limits.h"

namespace tare {
namespace {

constexpr const char* kDefaultMethod = "lsq";

template <typename T>
void Replace(std::optional<T>& choice, const std::optional<T>& later) {
  if (later) choice = later;
}

GridKind KindOf(Target target, const QuantizerRecipe& point) {
  const bool symmetric = target == Target::kWeights || point.method == "tqt";
  return point.grid.value_or(symmetric ? GridKind::kSymmetric : GridKind::kUniform);
}

}  // namespace

void Overlay(QuantizerRecipe& point, const QuantizerRecipe& later) {
  if (later.observer && later.observer != point.observer) point.observer_settings.clear();
  if (later.method && *later.method != point.method.value_or(kDefaultMethod)) {
    point.method_settings.clear();
  }
  for (const auto& [key, value] : later.observer_settings) point.observer_settings[key] = value;
  for (const auto& [key, value] : later.method_settings) point.method_settings[key] = value;
  Replace(point.bits, later.bits);
  Replace(point.candidates, later.candidates);
  Replace(point.grid, later.grid);
  Replace(point.observer, later.observer);
  Replace(point.method, later.method);
  Replace(point.per_channel, later.per_channel);
  Replace(point.full_range, later.full_range);
  Replace(point.always_signed, later.always_signed);
}

AffineParams PlacedGrid(Target target, const QuantizerRecipe& point, int32_t bits) {
  AffineParams grid = FullGrid(bits);
  if (target == Target::kWeights && bits == kDeviceBits && !point.full_range.value_or(false) &&
      KindOf(target, point) != GridKind::kUniform) {
    grid.min = -kMaxWeight;
  }
  return grid;
}

QuantizerPlan Complete(Target target, const QuantizerRecipe& point, const AffineParams& grid) {
  const bool weights = target == Target::kWeights;
  const int32_t bits = BitsOf(grid);
  const GridKind kind = KindOf(target, point);
  const bool may_be_unsigned =
      !weights && kind != GridKind::kUniform && !point.always_signed.value_or(false);
  const bool has_candidates = point.candidates && std::ranges::count(*point.candidates, bits) > 0;
  return {
      .target = target,
      .format = {kind, grid.min, grid.max, may_be_unsigned},
      .per_channel = weights && point.per_channel.value_or(true),
      .candidates = has_candidates ? *point.candidates : std::vector<int32_t>{bits},
      .observer = point.observer.value_or(weights && bits >= kDeviceBits ? "minmax" : "mse"),
      .observer_settings = point.observer_settings,
      .method = point.method.value_or(kDefaultMethod),
      .method_settings = point.method_settings,
  };
}

}  // namespace tare
