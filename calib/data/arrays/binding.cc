#include "calib/data/arrays/binding.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace tare {
namespace {

// One way to take an array's entries as an input.
struct Reading {
  std::vector<int64_t> sample_shape;
  bool whole = false;
  Relayout relayout = Relayout::kNone;
};

// Rows leave the input's axis 0 open.
bool BindReading(const Shape& input, const Reading& reading, DimSizes& sizes) {
  const size_t first = reading.whole ? 0 : 1;
  return Bind(std::span(input).subspan(first), std::span(reading.sample_shape).subspan(first),
              sizes);
}

// Those that fit, with the model's own layout first.
std::vector<Reading> FindReadings(const std::vector<int64_t>& array, const Shape& input,
                                  const DimSizes& sizes) {
  std::vector<Reading> readings;
  if (array.size() == input.size() + 1) {
    readings.push_back({{array.begin() + 1, array.end()}, true});
  } else if (array.size() == input.size()) {
    readings.push_back({array});
    readings[0].sample_shape[0] = 1;
  }
  if (input.size() == 4 && !readings.empty()) {
    const auto [s, whole, relayout] = Reading(readings[0]);
    readings.push_back({{s[0], s[3], s[1], s[2]}, whole, Relayout::kToChannelsFirst});
    readings.push_back({{s[0], s[2], s[3], s[1]}, whole, Relayout::kToChannelsLast});
  } else if (input.size() == 2 && array.size() == 1) {
    readings.push_back({{1, 1}});
  } else if (input.size() == 4 && array.size() == 3) {
    if (input[1] == 1) readings.push_back({{1, 1, array[1], array[2]}});
    if (input[3] == 1) readings.push_back({{1, array[1], array[2], 1}});
  }
  std::erase_if(readings, [&](const Reading& reading) {
    DimSizes trial = sizes;
    return !BindReading(input, reading, trial);
  });
  return readings;
}

std::string ShapeOf(const ArrayEntry& entry) { return ToString(ToShape(entry.array->shape())); }

std::string NameEntries(std::span<const ArrayEntry> entries) {
  constexpr size_t kMostListed = 12;
  std::vector<std::string> parts;
  for (const ArrayEntry& entry : entries.first(std::min(entries.size(), kMostListed))) {
    parts.push_back(fmt::format(
        "{} {}", entry.name.empty() ? "an unnamed array" : "'" + entry.name + "'",
        entry.array.ok() ? ShapeOf(entry) : "(" + entry.array.status().message() + ")"));
  }
  if (entries.size() > kMostListed) parts.emplace_back("and more");
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string Expectation(const DataInput& input, const DimSizes& sizes) {
  Shape wanted = {Dim::Named("samples")};
  const size_t first = input.shape.size() > 1 ? 1 : 0;
  for (const Dim& dim : std::span(input.shape).subspan(first)) {
    const std::optional<int64_t> size = dim.Evaluate(sizes);
    wanted.push_back(size ? Dim(*size) : dim);
  }
  return fmt::format("{} '{}' is {} and needs an array of shape {}", input.role, input.name,
                     ToString(input.shape), ToString(wanted));
}

Result<size_t> ChooseEntry(std::span<const ArrayEntry> entries, const DataInput& input,
                           bool only_input) {
  const auto named = std::ranges::find(entries, input.name, &ArrayEntry::name);
  if (named != entries.end()) return static_cast<size_t>(named - entries.begin());
  if (!only_input) {
    return InvalidArgument(
        fmt::format("no array is named '{}'; found {}. A model with several inputs needs a .npz "
                    "file with an array named after each",
                    input.name, NameEntries(entries)));
  }
  std::vector<size_t> candidates;
  std::vector<size_t> fitting;
  std::vector<std::string> names;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].name == "labels") continue;
    candidates.push_back(i);
    // A plain vector is more often of ids or weights than the input.
    if (entries[i].array.ok() && (entries[i].array->shape().size() > 1 || input.shape.size() < 2) &&
        !FindReadings(entries[i].array->shape(), input.shape, {}).empty()) {
      fitting.push_back(i);
      names.push_back(entries[i].name);
    }
  }
  if (candidates.size() == 1) return candidates[0];
  if (fitting.size() == 1) return fitting[0];
  if (fitting.empty()) {
    return InvalidArgument(
        fmt::format("no array fits: {}; found {}", Expectation(input, {}), NameEntries(entries)));
  }
  return InvalidArgument(
      fmt::format("arrays '{0}' all fit input '{1}'; save the one to use under the name '{1}'",
                  fmt::join(names, "', '"), input.name));
}

void NoteLayout(const ArrayEntry& entry, const DataInput& input,
                const std::vector<Reading>& readings, std::vector<std::string>& notes) {
  if (readings[0].relayout != Relayout::kNone) {
    const bool first = readings[0].relayout == Relayout::kToChannelsFirst;
    notes.push_back(fmt::format("{} {} is transposed from {} to {} for {} '{}'", Describe(entry),
                                ShapeOf(entry), first ? "NHWC" : "NCHW", first ? "NCHW" : "NHWC",
                                input.role, input.name));
  } else if (readings.back().relayout != Relayout::kNone) {
    notes.push_back(
        fmt::format("{} {} fits {} '{}' both as NCHW and as NHWC; it is taken to be in the "
                    "model's own layout",
                    Describe(entry), ShapeOf(entry), input.role, input.name));
  }
}

}  // namespace

Result<Binding> BindArrays(std::span<const ArrayEntry> entries, std::span<const DataInput> inputs) {
  Binding binding;
  DataLayout& layout = binding.layout;
  DimSizes sizes;
  for (const DataInput& input : inputs) {
    TARE_ASSIGN_OR_RETURN(const size_t index, ChooseEntry(entries, input, inputs.size() == 1));
    const ArrayEntry& entry = entries[index];
    TARE_RETURN_IF_ERROR(At(Describe(entry), entry.array.status()));
    const std::vector<Reading> readings = FindReadings(entry.array->shape(), input.shape, sizes);
    if (readings.empty()) {
      return InvalidArgument(fmt::format("{} has shape {}, but {}", Describe(entry), ShapeOf(entry),
                                         Expectation(input, sizes)));
    }
    const int64_t samples = entry.array->shape()[0];
    if (!binding.inputs.empty() && samples != layout.samples) {
      return InvalidArgument(
          fmt::format("{} has {} samples, but {} has {}; they must be as many", Describe(entry),
                      samples, Describe(entries[binding.inputs[0].entry]), layout.samples));
    }
    BindReading(input.shape, readings[0], sizes);
    NoteLayout(entry, input, readings, layout.notes);
    layout.samples = samples;
    layout.whole_inputs |= readings[0].whole;
    layout.sample_shapes.push_back(readings[0].sample_shape);
    binding.inputs.push_back({index, readings[0].relayout});
  }
  if (std::ranges::all_of(layout.sample_shapes,
                          [](const auto& shape) { return std::ranges::count(shape, 0) > 0; })) {
    const ArrayEntry& entry = entries[binding.inputs[0].entry];
    return InvalidArgument(
        fmt::format("{}: it is empty: its shape is {}", Describe(entry), ShapeOf(entry)));
  }
  // Rows may stand beside whole inputs only where one row is a whole input.
  for (size_t i = 0; layout.whole_inputs && i < inputs.size(); ++i) {
    if (Bind(inputs[i].shape, layout.sample_shapes[i], sizes)) continue;
    const ArrayEntry& entry = entries[binding.inputs[i].entry];
    return InvalidArgument(
        fmt::format("{0} {1} holds rows of {2} '{3}' {4}, but another array holds whole {2}s; "
                    "stack all arrays the same way",
                    Describe(entry), ShapeOf(entry), inputs[i].role, inputs[i].name,
                    ToString(inputs[i].shape)));
  }
  return binding;
}

std::string Describe(const ArrayEntry& entry) {
  return entry.name.empty() ? "the array" : "array '" + entry.name + "'";
}

}  // namespace tare
