#include "calib/scheme/recipe/table_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "calib/base/spelling.h"

namespace tare {
namespace {

std::string Describe(const toml::node& node) {
  if (node.is_table()) return "a table";
  if (node.is_array()) return "a list";
  if (const auto* text = node.as_string()) return fmt::format("{:?}", text->get());
  // toml++ would print 0.1 with 17 digits.
  if (const auto* number = node.as_floating_point()) return fmt::format("{:#}", number->get());
  std::ostringstream stream;
  stream << toml::toml_formatter(node);
  return stream.str();
}

}  // namespace

std::string Where(const toml::source_region& region) {
  return fmt::format("{}:{}", region.path ? *region.path : "", region.begin.line);
}

std::optional<size_t> TableReader::Choice(std::string_view key,
                                          const std::vector<std::string>& words) {
  const toml::node* node = Find(key);
  return node != nullptr ? ReadWord(*node, PathOf(key), words) : std::nullopt;
}

void TableReader::RejectOtherKeys() {
  for (const auto& [key, node] : table_) {
    if (std::ranges::count(visited_, key.str()) > 0) continue;
    Fail(key.source(), fmt::format("unknown key '{}'; the keys there are {}", PathOf(key.str()),
                                   ListChoices(visited_, key.str())));
  }
}

const toml::node* TableReader::Find(std::string_view key) {
  visited_.emplace_back(key);
  return table_.get(key);
}

std::string TableReader::PathOf(std::string_view key) const {
  return prefix_.empty() ? std::string(key) : fmt::format("{}.{}", prefix_, key);
}

std::string TableReader::PathOf(const std::string& array, size_t index) {
  return fmt::format("{}[{}]", array, index);
}

std::string TableReader::DoubleBrackets(std::string_view key) {
  return fmt::format("a list of tables, each headed [[{}]]", key);
}

void TableReader::Fail(const toml::source_region& region, const std::string& message) {
  if (status_.ok()) status_ = At(Where(region), InvalidArgument(message));
}

void TableReader::Expect(const toml::node& node, const std::string& path, std::string_view wanted) {
  Fail(node.source(), fmt::format("{} is {}, but must be {}", path, Describe(node), wanted));
}

std::optional<size_t> TableReader::ReadWord(const toml::node& node, const std::string& path,
                                            const std::vector<std::string>& words) {
  const std::string word = node.value_exact<std::string>().value_or("");
  const auto found = std::ranges::find(words, word);
  if (found != words.end()) return found - words.begin();
  Expect(node, path, fmt::format("one of {}", ListChoices(words, word)));
  return std::nullopt;
}

void TableReader::Read(const toml::node& node, const std::string& path, bool& member,
                       const Limits& /*limits*/) {
  if (!node.is_boolean()) return Expect(node, path, "true or false");
  member = node.as_boolean()->get();
}

void TableReader::Read(const toml::node& node, const std::string& path, std::string& member,
                       const Limits& /*limits*/) {
  if (!node.is_string()) return Expect(node, path, "text in quotes");
  member = node.as_string()->get();
}

void TableReader::Read(const toml::node& node, const std::string& path, double& member,
                       const Limits& limits) {
  if (!node.is_number()) return Expect(node, path, "a number");
  member = node.is_integer() ? static_cast<double>(node.as_integer()->get())
                             : node.as_floating_point()->get();
  const Status status = limits.Check(member);
  if (!status.ok()) Fail(node.source(), fmt::format("{} {}", path, status.message()));
}

void TableReader::Read(const toml::node& node, const std::string& path, int64_t& member,
                       const Limits& limits) {
  if (!node.is_integer()) return Expect(node, path, "a whole number");
  double checked = 0;
  Read(node, path, checked, limits);
  member = node.as_integer()->get();
}

// The limits of each such key are inside int32's.
void TableReader::Read(const toml::node& node, const std::string& path, int32_t& member,
                       const Limits& limits) {
  int64_t wide = 0;
  Read(node, path, wide, limits);
  member = static_cast<int32_t>(wide);
}

// TOML's integers are signed, so the upper half is written in quotes.
void TableReader::Read(const toml::node& node, const std::string& path, uint64_t& member,
                       const Limits& /*limits*/) {
  const std::string digits = node.is_integer() ? std::to_string(node.as_integer()->get())
                                               : node.value_exact<std::string>().value_or("");
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, member);
  if (error != std::errc{} || stop != end) Expect(node, path, "a whole number, at least 0");
}

void TableReader::Read(const toml::node& node, const std::string& path, Settings& member,
                       const Limits& /*limits*/) {
  if (!node.is_table()) return Expect(node, path, "a table of numbers, such as { rate = 0.1 }");
  for (const auto& [key, value] : *node.as_table()) {
    double& number = member[std::string(key.str())];
    if (value.is_boolean()) {
      number = value.as_boolean()->get() ? 1 : 0;
    } else {
      Read(value, fmt::format("{}.{}", path, key.str()), number, {});
    }
  }
}

}  // namespace tare
