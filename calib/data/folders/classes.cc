#include "calib/data/folders/classes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "calib/data/dataset.h"
#include "calib/data/folders/csv.h"
#include "calib/data/folders/names.h"

namespace tare {
namespace {

std::string KeyOf(const std::string& name) { return Normalized(name).value_or(name); }

// Training code sorts names as text or as numbers, and nothing in a model says which.
Status CheckOneOrder(const std::vector<std::string>& sorted) {
  const auto first = std::ranges::adjacent_find(
      sorted, [](const std::string& a, const std::string& b) { return IsNaturallyBefore(b, a); });
  if (first == sorted.end()) return {};
  return InvalidArgument(
      fmt::format("class '{}' comes before '{}' as text, but after it as a number; {}", first[0],
                  first[1], kGiveClasses));
}

}  // namespace

Result<std::vector<std::string>> ReadClassList(const std::filesystem::path& path) {
  TARE_ASSIGN_OR_RETURN(std::vector<std::string> names, ReadLines(path));
  // A name may hold commas, as ImageNet's do.
  for (std::string& name : names) name = SplitFields(name, '\n')[0];
  while (!names.empty() && names.back().empty()) names.pop_back();
  const auto blank = std::ranges::find(names, "");
  if (names.empty() || blank != names.end()) {
    return InvalidArgument(fmt::format("line {} is empty; write one class's name on each line",
                                       blank - names.begin() + 1));
  }
  return names;
}

Status NumberClasses(std::span<const std::string> names, std::vector<std::string> all_names,
                     std::span<const std::string> class_list, FileList& list) {
  std::vector<std::string> classes(class_list.begin(), class_list.end());
  if (classes.empty()) {
    classes = std::move(all_names);
    std::ranges::transform(classes, classes.begin(), KeyOf);
    std::ranges::sort(classes);
    classes.erase(std::ranges::unique(classes).begin(), classes.end());
    TARE_RETURN_IF_ERROR(CheckOneOrder(classes));
    list.notes.push_back(fmt::format("classes are numbered in sorted order: '{}' is 0, '{}' is {}",
                                     classes.front(), classes.back(), classes.size() - 1));
  }
  std::multimap<std::string, int64_t> numbers;
  for (const std::string& name : classes) numbers.emplace(KeyOf(name), numbers.size());
  std::vector<int64_t> labels;
  for (const std::string& name : names) {
    const auto [first, end] = numbers.equal_range(KeyOf(name));
    if (first == end || std::next(first) != end) {
      return InvalidArgument(fmt::format("{} has the class '{}', which --classes {}",
                                         list.PlaceOfLabel(labels.size()), name,
                                         first == end ? "does not list" : "lists twice"));
    }
    labels.push_back(first->second);
  }
  list.labels = std::move(labels);
  list.class_names = std::move(classes);
  return {};
}

}  // namespace tare
