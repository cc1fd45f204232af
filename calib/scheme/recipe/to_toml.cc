#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <concepts>
#include <optional>
#include <sstream>
#include <type_traits>

#include "calib/scheme/recipe/keys.h"
#include "calib/scheme/recipe/recipe_file.h"
#include "calib/scheme/recipe/toml.h"

namespace tare {
namespace {

std::string Format(const std::string& text) {
  std::ostringstream stream;
  stream << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return stream.str();
}

// Adding zero turns -0 into 0, which equals it.
std::string Format(double number) { return fmt::format("{}", number + 0.0); }
std::string Format(std::integral auto number) { return fmt::format("{}", number); }
// TOML's integers are signed.
std::string Format(uint64_t number) {
  return number > INT64_MAX ? fmt::format("\"{}\"", number) : fmt::format("{}", number);
}

template <typename Enum>
  requires std::is_enum_v<Enum>
std::string Format(Enum value) {
  const Words<Enum> words = WordsFor(value);
  return Format(std::ranges::find(words, value, &Words<Enum>::value_type::second)->first);
}

template <typename T>
std::string Format(const std::vector<T>& items) {
  std::vector<std::string> texts;
  for (const T& item : items) texts.push_back(Format(item));
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

// Visits keys, and appends a line for each that is set.
struct Writer {
  std::string& text;
  std::string prefix;

  void Section(std::string_view key, const auto& keys) {
    Writer inner{text, fmt::format("{}{}.", prefix, key)};
    keys(inner);
  }

  void operator()(std::string_view key, const auto& member, const Limits& /*limits*/ = {}) {
    text += fmt::format("{}{} = {}\n", prefix, key, Format(member));
  }
  template <typename T>
  void operator()(std::string_view key, const std::optional<T>& member,
                  const Limits& /*limits*/ = {}) {
    if (member) (*this)(key, *member);
  }
  void operator()(std::string_view key, const Settings& settings) {
    const auto is_bare = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    for (const auto& [name, number] : settings) {
      const bool bare = !name.empty() && std::ranges::all_of(name, is_bare);
      (*this)(fmt::format("{}.{}", key, bare ? name : Format(name)), number);
    }
  }
};

}  // namespace

std::string ToToml(const Recipe& recipe) {
  std::string text;
  Writer writer{text};
  writer("version", kRecipeVersion);
  VisitRecipeKeys(recipe, writer);
  for (const Rule& rule : recipe.rules) text += "\n" + ToToml(rule);
  return text;
}

std::string ToToml(const Rule& rule) {
  std::string text = "[[rule]]\n";
  Writer writer{text};
  VisitRuleKeys(rule, writer);
  return text;
}

}  // namespace tare
