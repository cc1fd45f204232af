#include "calib/scheme/recipe/check.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "calib/scheme/quantizers/names.h"
#include "calib/scheme/recipe/choices.h"
#include "calib/scheme/recipe/keys.h"
#include "calib/scheme/recipe/recipe_file.h"

namespace tare {
namespace {

// Visits keys, and keeps the first number that is out of range.
struct RangeChecker {
  std::optional<Mistake>& mistake;
  std::string prefix;

  void Section(std::string_view key, const auto& keys) {
    RangeChecker inner{mistake, fmt::format("{}{}.", prefix, key)};
    keys(inner);
  }

  void operator()(std::string_view /*key*/, const auto& /*member*/) {}
  void operator()(std::string_view key, const Settings& settings) {
    for (const auto& [name, number] : settings)
      (*this)(fmt::format("{}.{}", key, name), number, {});
  }
  void operator()(std::string_view key, double number, const Limits& limits) {
    const Status status = limits.Check(number);
    if (status.ok() || mistake) return;
    const std::string path = fmt::format("{}{}", prefix, key);
    mistake = {path, fmt::format("{} {}", path, status.message())};
  }
  void operator()(std::string_view key, const std::vector<int32_t>& numbers, const Limits& limits) {
    for (size_t i = 0; i < numbers.size(); ++i) {
      (*this)(fmt::format("{}[{}]", key, i), numbers[i], limits);
    }
  }
  template <typename T>
  void operator()(std::string_view key, const std::optional<T>& member, const Limits& limits) {
    if (member) (*this)(key, *member, limits);
  }
};

// `own` is what one section says, and `point` that with all it inherits.
std::optional<Mistake> CheckPoint(const std::string& section, Target target,
                                  const QuantizerRecipe& own, const QuantizerRecipe& point,
                                  const Registry& registry) {
  const auto mistake = [&](std::string_view key, const std::string& why) {
    const std::string path = fmt::format("{}.{}", section, key);
    return Mistake{path, fmt::format("{}: {}", path, why)};
  };
  const int32_t bits = point.bits.value_or(kDeviceBits);
  if (own.candidates && std::ranges::count(*own.candidates, bits) == 0) {
    return mistake("candidates", fmt::format("[{}] lacks the chosen width, {}; add it, or set bits "
                                             "to one of them",
                                             fmt::join(*own.candidates, ", "), bits));
  }
  if (point.block_size > 0 && (point.observer || point.grid || point.per_channel == false)) {
    return mistake("block_size",
                   "blocks get their own scales and zero points; leave out observer, grid and "
                   "per_channel");
  }
  const QuantizerPlan plan = Complete(target, point, PlacedGrid(target, point, bits));
  if (plan.observer != kNone) {
    const auto made = registry.MakeObserver(plan.observer, plan.observer_settings);
    if (!made.ok()) {
      const bool exists = registry.MakeObserver(plan.observer).ok();
      return mistake(exists ? "observer_settings" : "observer", made.status().message());
    }
  } else if (!plan.observer_settings.empty()) {
    return mistake("observer_settings", "the observer is 'none', which has no settings");
  }
  if (plan.method != kNone) {
    const auto made =
        registry.MakeQuantizer(target, plan.method, plan.format, plan.method_settings);
    if (!made.ok()) {
      const bool exists = registry.MakeQuantizer(target, plan.method, plan.format).ok();
      const char* choice = own.grid && !own.method ? "grid" : "method";
      return mistake(exists ? "method_settings" : choice, made.status().message());
    }
  } else if (!plan.method_settings.empty()) {
    return mistake("method_settings", "the method is 'none', which has no settings");
  }
  return std::nullopt;
}

std::optional<Mistake> CheckRulePoint(const std::string& section, Target target,
                                      const QuantizerRecipe& own, QuantizerRecipe inherited,
                                      const Registry& registry) {
  // What a rule inherits differs from layer to layer, so settings alone could go to anything.
  const auto unnamed = [&](std::string_view key) {
    const std::string path = fmt::format("{}.{}_settings", section, key);
    return Mistake{path, fmt::format("{}: name the {} in the same rule", path, key)};
  };
  if (!own.observer && !own.observer_settings.empty()) return unnamed("observer");
  if (!own.method && !own.method_settings.empty()) return unnamed("method");
  Overlay(inherited, own);
  return CheckPoint(section, target, own, inherited, registry);
}

std::optional<Mistake> CheckDynamic(const Recipe& recipe) {
  const DynamicRecipe& dynamic = recipe.dynamic;
  const auto mistake = [](const std::string& path, std::string_view why) {
    return Mistake{path, fmt::format("{}: {}", path, why)};
  };
  if (dynamic.mode == DynamicRecipe::Mode::kOff || dynamic.mode == DynamicRecipe::Mode::kPerRow) {
    for (const auto& [key, is_set] : {std::pair{"dynamic.bits", dynamic.bits != kDeviceBits},
                                      {"dynamic.signed", dynamic.is_signed},
                                      {"dynamic.reduce_range", dynamic.reduce_range == true}}) {
      if (is_set) return mistake(key, "it is for the modes per-tensor and onnx; set dynamic.mode");
    }
  }
  if (dynamic.reduce_range == true && dynamic.bits != kDeviceBits) {
    return mistake("dynamic.reduce_range", "it is for 8 bits only");
  }
  if (dynamic.is_on() && recipe.activations.bits.value_or(dynamic.bits) != dynamic.bits) {
    return mistake("activations.bits",
                   "a dynamic model has no grids of that width; leave it out, or set dynamic.bits");
  }
  return std::nullopt;
}

}  // namespace

std::optional<Mistake> FindMistake(const Recipe& recipe, const Registry& registry) {
  std::optional<Mistake> mistake;
  RangeChecker ranges{mistake};
  VisitRecipeKeys(recipe, ranges);
  for (size_t i = 0; i < recipe.rules.size(); ++i) {
    ranges.Section(fmt::format("rule[{}]", i), [&](auto& v) { VisitRuleKeys(recipe.rules[i], v); });
  }
  if (!mistake) mistake = CheckDynamic(recipe);
  for (const Target target : {Target::kWeights, Target::kActivations}) {
    const auto point_of = [&](const auto& holder) -> const QuantizerRecipe& {
      return target == Target::kWeights ? holder.weights : holder.activations;
    };
    const std::string section(NameOf(target));
    const QuantizerRecipe& top = point_of(recipe);
    if (!mistake) mistake = CheckPoint(section, target, top, top, registry);
    for (size_t i = 0; i < recipe.rules.size() && !mistake; ++i) {
      mistake = CheckRulePoint(fmt::format("rule[{}].{}", i, section), target,
                               point_of(recipe.rules[i]), top, registry);
    }
  }
  return mistake;
}

Status CheckRecipe(const Recipe& recipe, const Registry& registry) {
  const std::optional<Mistake> mistake = FindMistake(recipe, registry);
  return mistake ? InvalidArgument(mistake->message) : Status{};
}

}  // namespace tare
