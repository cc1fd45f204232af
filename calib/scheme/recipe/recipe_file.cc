#include "calib/scheme/recipe/recipe_file.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <optional>
#include <system_error>

#include "calib/base/spelling.h"
#include "calib/scheme/recipe/check.h"
#include "calib/scheme/recipe/choices.h"
#include "calib/scheme/recipe/keys.h"
#include "calib/scheme/recipe/presets.h"
#include "calib/scheme/recipe/table_reader.h"
#include "calib/scheme/recipe/toml.h"
#include "models/load/file_kind.h"

namespace tare {
namespace {

Result<toml::table> ParseToml(std::string_view text, const std::string& source) {
  // The library bounds the nesting of brackets, but overflows the stack on that of dotted keys.
  constexpr int kMostDots = 256;
  for (int line = 1, dots = 0; const char letter : text) {
    line += letter == '\n' ? 1 : 0;
    dots = letter == '\n' ? 0 : dots + (letter == '.' ? 1 : 0);
    if (dots > kMostDots) {
      return InvalidArgument(fmt::format(
          "{}:{}: its dots exceed the limit of {} in a line; no key is nested so deeply", source,
          line, kMostDots));
    }
  }
  try {
    return toml::parse(text, source);
  } catch (const toml::parse_error& error) {
    return InvalidArgument(fmt::format("{}:{}: this is not valid TOML in UTF-8: {}", source,
                                       error.source().begin.line, error.description()));
  }
}

// Before any other key, which a later version may have changed.
Status ReadVersion(const toml::table& root, TableReader& reader) {
  int64_t version = kRecipeVersion;
  reader("version", version, Limits{1});
  if (version <= kRecipeVersion) return {};
  return Unsupported(fmt::format(
      "{}: this is a recipe of version {}, and this Tare reads up to version {}; upgrade Tare",
      Where(root.get("version")->source()), version, kRecipeVersion));
}

// The line of the key, or else of the nearest table around it that the text has.
std::string Locate(const toml::table& root, std::string_view key) {
  while (!key.empty()) {
    if (const toml::node* node = root.at_path(key).node()) return Where(node->source());
    const size_t dot = key.rfind('.');
    key = key.substr(0, dot == std::string_view::npos ? 0 : dot);
  }
  return Where(root.source());
}

Result<std::string> ReadText(const std::string& path) {
  constexpr size_t kMostBytes = 1 << 20;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"),
                                                             std::fclose);
  if (file == nullptr && errno == ENOENT) {
    return InvalidArgument(fmt::format("there is no such recipe file or preset; the presets are {}",
                                       ListChoices(PresetNames(), path)));
  }
  std::string text(kMostBytes + 1, '\0');
  if (file != nullptr) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (file == nullptr || std::ferror(file.get()) != 0) {
    return IoError(fmt::format("cannot be read: {}", std::generic_category().message(errno)));
  }
  if (text.size() > kMostBytes)
    return InvalidArgument("this is over 1 MiB, too large for a recipe");
  return text;
}

}  // namespace

Result<Recipe> LoadRecipe(const std::string& name_or_path, const Registry& registry) {
  if (const std::optional<std::string_view> preset = FindPreset(name_or_path)) {
    return ParseRecipe(*preset, name_or_path, registry);
  }
  const Result<std::string> text = At(name_or_path, ReadText(name_or_path));
  Result<Recipe> recipe = text.ok() ? ParseRecipe(*text, name_or_path, registry) : text.status();
  const std::optional<FileKind> kind = recipe.ok() ? std::nullopt : RecogniseFile(name_or_path);
  if (!kind) return recipe;
  return InvalidArgument(fmt::format(
      "{}: this is {}, not a recipe; {}", name_or_path, kind->name,
      kind->holds == FileKind::Holds::kNothing ? kind->remedy : "name a preset or a TOML file"));
}

Result<Recipe> ParseRecipe(std::string_view toml, const std::string& source,
                           const Registry& registry) {
  TARE_ASSIGN_OR_RETURN(const toml::table root, ParseToml(toml, source));
  Status status;
  TableReader reader(root, status);
  TARE_RETURN_IF_ERROR(ReadVersion(root, reader));

  Recipe recipe;
  const std::vector<std::string> presets = PresetNames();
  if (const std::optional<size_t> base = reader.Choice("extends", presets)) {
    TARE_ASSIGN_OR_RETURN(recipe, LoadRecipe(presets[*base], registry));
  }
  // Read apart, so that a new observer or method drops the preset's settings.
  QuantizerRecipe weights = std::exchange(recipe.weights, {});
  QuantizerRecipe activations = std::exchange(recipe.activations, {});
  VisitRecipeKeys(recipe, reader);
  Overlay(weights, recipe.weights);
  Overlay(activations, recipe.activations);
  recipe.weights = std::move(weights);
  recipe.activations = std::move(activations);

  reader.Sections("rule", [&](TableReader& rule_reader, std::string where) {
    recipe.rules.push_back({.origin = std::move(where)});
    VisitRuleKeys(recipe.rules.back(), rule_reader);
  });
  reader.RejectOtherKeys();
  TARE_RETURN_IF_ERROR(status);
  if (const std::optional<Mistake> mistake = FindMistake(recipe, registry)) {
    return At(Locate(root, mistake->key), InvalidArgument(mistake->message));
  }
  return recipe;
}

}  // namespace tare
