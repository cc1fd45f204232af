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

GridKind KindOf(Target target, const QuantizerRecipe& quantizer) {
  const bool symmetric = target == Target::kWeights || quantizer.method == "tqt";
  return quantizer.grid.value_or(symmetric ? GridKind::kSymmetric : GridKind::kUniform);
}

}  // namespace

void Overlay(QuantizerRecipe& quantizer, const QuantizerRecipe& later) {
  if (later.observer && later.observer != quantizer.observer) quantizer.observer_settings.clear();
  if (later.method && *later.method != quantizer.method.value_or(kDefaultMethod)) {
    quantizer.method_settings.clear();
  }
  for (const auto& [key, value] : later.observer_settings) quantizer.observer_settings[key] = value;
  for (const auto& [key, value] : later.method_settings) quantizer.method_settings[key] = value;
  Replace(quantizer.bits, later.bits);
  Replace(quantizer.candidates, later.candidates);
  Replace(quantizer.grid, later.grid);
  Replace(quantizer.observer, later.observer);
  Replace(quantizer.method, later.method);
  Replace(quantizer.per_channel, later.per_channel);
  Replace(quantizer.block_size, later.block_size);
  Replace(quantizer.full_range, later.full_range);
  Replace(quantizer.always_signed, later.always_signed);
  Replace(quantizer.headroom, later.headroom);
}

AffineParams PlacedGrid(Target target, const QuantizerRecipe& quantizer, int32_t bits) {
  AffineParams grid = FullGrid(bits);
  if (target == Target::kWeights && bits == kDeviceBits && !quantizer.full_range.value_or(false) &&
      KindOf(target, quantizer) != GridKind::kUniform) {
    grid.min = -kMaxWeight;
  }
  return grid;
}

QuantizerPlan Complete(Target target, const QuantizerRecipe& quantizer, const AffineParams& grid) {
  const bool weights = target == Target::kWeights;
  const int32_t bits = BitsOf(grid);
  const GridKind kind = KindOf(target, quantizer);
  const bool may_be_unsigned =
      !weights && kind != GridKind::kUniform && !quantizer.always_signed.value_or(false);
  const bool has_candidates =
      quantizer.candidates && std::ranges::count(*quantizer.candidates, bits) > 0;
  // At 16 bits, clipping one unusual sample does far more harm than two bits less.
  constexpr double kSpareHeadroom = 4;
  const bool has_bits_to_spare = !weights && bits == kMostBits && quantizer.observer != "passive";
  return {
      .target = target,
      .format = {kind, grid.min, grid.max, may_be_unsigned},
      .per_channel = weights && quantizer.per_channel.value_or(true),
      .zero_point_is_free =
          weights && quantizer.grid.value_or(GridKind::kUniform) == GridKind::kUniform,
      .candidates = has_candidates ? *quantizer.candidates : std::vector<int32_t>{bits},
      .observer = quantizer.observer.value_or(
          bits > kDeviceBits || (weights && bits == kDeviceBits) ? "minmax" : "mse"),
      .observer_settings = quantizer.observer_settings,
      .method = quantizer.method.value_or(kDefaultMethod),
      .method_settings = quantizer.method_settings,
      .headroom = quantizer.headroom.value_or(has_bits_to_spare ? kSpareHeadroom : 1),
  };
}

}  // namespace tare
