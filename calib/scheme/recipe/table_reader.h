#ifndef TARE_CALIB_SCHEME_RECIPE_TABLE_READER_H_
#define TARE_CALIB_SCHEME_RECIPE_TABLE_READER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "calib/scheme/recipe/keys.h"
#include "calib/scheme/recipe/toml.h"

namespace tare {

// "recipe.toml:12"
std::string Where(const toml::source_region& region);

// Visits keys, and fills their members from one TOML table. A member whose key is
// absent keeps its value. `status` gets the first error.
class TableReader {
 public:
  TableReader(const toml::table& table, Status& status, std::string prefix = "")
      : table_(table), status_(status), prefix_(std::move(prefix)) {}

  void operator()(std::string_view key, auto& member, const Limits& limits = {}) {
    if (const toml::node* node = Find(key)) Read(*node, PathOf(key), member, limits);
  }

  void Section(std::string_view key, const auto& keys) {
    if (const toml::node* node = Find(key)) ReadTable(*node, PathOf(key), keys);
  }

  // Calls keys(reader, where) for each [[key]].
  void Sections(std::string_view key, const auto& keys) {
    const toml::node* node = Find(key);
    if (node == nullptr) return;
    const toml::array* array = node->as_array();
    if (array == nullptr) return Expect(*node, PathOf(key), DoubleBrackets(key));
    for (size_t i = 0; i < array->size(); ++i) {
      const toml::node& item = (*array)[i];
      ReadTable(item, PathOf(PathOf(key), i), [&](auto& v) { keys(v, Where(item.source())); });
    }
  }

  // Reads a string that must be one of `words`, and returns its index.
  std::optional<size_t> Choice(std::string_view key, const std::vector<std::string>& words);

  // After all keys were visited.
  void RejectOtherKeys();

 private:
  const toml::node* Find(std::string_view key);
  std::string PathOf(std::string_view key) const;
  static std::string PathOf(const std::string& array, size_t index);
  static std::string DoubleBrackets(std::string_view key);
  void Fail(const toml::source_region& region, const std::string& message);
  void Expect(const toml::node& node, const std::string& path, std::string_view wanted);
  std::optional<size_t> ReadWord(const toml::node& node, const std::string& path,
                                 const std::vector<std::string>& words);

  void ReadTable(const toml::node& node, const std::string& path, const auto& keys) {
    if (!node.is_table()) return Expect(node, path, "a table");
    TableReader inner(*node.as_table(), status_, path);
    keys(inner);
    inner.RejectOtherKeys();
  }

  void Read(const toml::node& node, const std::string& path, bool& member, const Limits&);
  void Read(const toml::node& node, const std::string& path, std::string& member, const Limits&);
  void Read(const toml::node& node, const std::string& path, double& member, const Limits& limits);
  void Read(const toml::node& node, const std::string& path, int32_t& member, const Limits& limits);
  void Read(const toml::node& node, const std::string& path, int64_t& member, const Limits& limits);
  void Read(const toml::node& node, const std::string& path, uint64_t& member, const Limits&);
  void Read(const toml::node& node, const std::string& path, Settings& member, const Limits&);

  template <typename Enum>
    requires std::is_enum_v<Enum>
  void Read(const toml::node& node, const std::string& path, Enum& member,
            const Limits& /*limits*/) {
    const Words<Enum> values = WordsFor(member);
    std::vector<std::string> words;
    for (const auto& [word, value] : values) words.push_back(word);
    if (const auto index = ReadWord(node, path, words)) member = values[*index].second;
  }

  template <typename T>
  void Read(const toml::node& node, const std::string& path, std::optional<T>& member,
            const Limits& limits) {
    Read(node, path, member.emplace(), limits);
  }

  template <typename T>
  void Read(const toml::node& node, const std::string& path, std::vector<T>& member,
            const Limits& limits) {
    const toml::array* array = node.as_array();
    if (array == nullptr) return Expect(node, path, "a list in brackets");
    member.assign(array->size(), {});
    for (size_t i = 0; i < member.size(); ++i)
      Read((*array)[i], PathOf(path, i), member[i], limits);
  }

  const toml::table& table_;
  Status& status_;
  std::string prefix_;
  std::vector<std::string> visited_;
};

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_RECIPE_TABLE_READER_H_
