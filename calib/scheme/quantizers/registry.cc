#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <ranges>
#include <string_view>
#include <utility>

#include "calib/base/interface/extensions.h"
#include "calib/base/spelling.h"
#include "calib/scheme/quantizers/names.h"
#include "sdk/base/errors.h"

namespace tare {
namespace {

std::vector<std::string> KeysOf(const auto& map) {
  const auto keys = std::views::keys(map);
  return {keys.begin(), keys.end()};
}

Status CheckNumbers(const Settings& settings) {
  for (const auto& [key, value] : settings) {
    if (std::isnan(value)) return InvalidArgument(fmt::format("'{}' is NaN; give a number", key));
  }
  return {};
}

template <typename Map>
Status Add(Map& entries, const typename Map::key_type& key, const std::string& name,
           typename Map::mapped_type entry) {
  // To a recipe, "none" says that a quantizer has no observer or no method.
  if (name.empty() || name == "none") {
    return InvalidArgument("a recipe could not ask for that name; choose another");
  }
  if (!entry.factory) return InvalidArgument("its factory is empty; pass a function");
  TARE_RETURN_IF_ERROR(CheckNumbers(entry.defaults));
  if (!entries.emplace(key, std::move(entry)).second) {
    return InvalidArgument("it is registered already; choose another name");
  }
  return {};
}

template <typename Made>
Result<std::unique_ptr<Made>> Make(const auto& entry, const Settings& overrides,
                                   const auto&... arguments) {
  Settings settings = entry.defaults;
  for (const auto& [key, value] : overrides) {
    if (!settings.contains(key)) {
      return InvalidArgument(settings.empty()
                                 ? fmt::format("unknown setting '{}'; it takes none", key)
                                 : fmt::format("unknown setting '{}'; choose from {}", key,
                                               ListChoices(KeysOf(settings), key)));
    }
    settings[key] = value;
  }
  TARE_RETURN_IF_ERROR(CheckNumbers(overrides));
  TARE_ASSIGN_OR_RETURN(std::unique_ptr<Made> made, entry.factory(settings, arguments...));
  if (made == nullptr)
    return InvalidArgument("its factory gave null; return an object or an error");
  return made;
}

// Thousands are made for a model, so the words are put together only for an error.
Status AtObserver(const std::string& name, const Status& status) {
  return status.ok() ? status : At(fmt::format("observer '{}'", name), status);
}

Status AtQuantizer(Target target, const std::string& method, GridKind grid, const Status& status) {
  if (status.ok()) return status;
  return At(fmt::format("method '{}' for {} on a {} grid", method, NameOf(target), NameOf(grid)),
            status);
}

}  // namespace

Status Registry::AddObserver(const std::string& name, Settings defaults, ObserverFactory factory) {
  return AtObserver(name, Add(observers_, name, name, {std::move(defaults), std::move(factory)}));
}

Status Registry::AddQuantizer(Target target, const std::string& method, GridKind grid,
                              Settings defaults, QuantizerFactory factory) {
  return AtQuantizer(
      target, method, grid,
      Add(quantizers_, {target, method, grid}, method, {std::move(defaults), std::move(factory)}));
}

Result<std::unique_ptr<Observer>> Registry::MakeObserver(const std::string& name,
                                                         const Settings& overrides) const {
  const auto found = observers_.find(name);
  if (found == observers_.end()) {
    return InvalidArgument(fmt::format("unknown observer '{}'; choose from {}", name,
                                       ListChoices(KeysOf(observers_), name)));
  }
  auto observer = Make<Observer>(found->second, overrides);
  TARE_RETURN_IF_ERROR(AtObserver(name, observer.status()));
  return observer;
}

Result<std::unique_ptr<Quantizer>> Registry::MakeQuantizer(Target target, const std::string& method,
                                                           const GridFormat& format,
                                                           const Settings& overrides) const {
  const auto found = quantizers_.find({target, method, format.kind});
  if (found == quantizers_.end()) {
    std::map<std::string, std::vector<std::string_view>> grids;
    for (const auto& [key, entry] : quantizers_) {
      const auto& [its_target, its_method, its_grid] = key;
      if (its_target == target) grids[its_method].push_back(NameOf(its_grid));
    }
    std::vector<std::string> valid;
    for (const auto& [name, kinds] : grids) {
      valid.push_back(fmt::format("{} ({})", name, fmt::join(kinds, ", ")));
    }
    return InvalidArgument(
        fmt::format("there is no method '{}' for {} on a {} grid; choose from {}{}", method,
                    NameOf(target), NameOf(format.kind), fmt::join(valid, ", "),
                    grids.contains(method) ? "" : Guess(KeysOf(grids), method)));
  }
  auto quantizer = Make<Quantizer>(found->second, overrides, format);
  TARE_RETURN_IF_ERROR(AtQuantizer(target, method, format.kind, quantizer.status()));
  return quantizer;
}

}  // namespace tare
