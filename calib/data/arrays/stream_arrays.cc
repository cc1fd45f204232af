#include "calib/data/arrays/stream_arrays.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "calib/data/arrays/array_labels.h"
#include "calib/data/arrays/binding.h"

namespace tare {
namespace {

std::optional<StreamCount> CountStreams(std::span<const int64_t> array, const Shape& input) {
  if (array.size() == input.size() + 2) return StreamCount{array[0], array[1]};
  if (array.size() != input.size() + 1) return std::nullopt;
  // Or else it may be streams whose batch axis was left out.
  const bool is_whole = input.empty() || array[1] == input[0].Evaluate({}).value_or(1);
  return is_whole ? std::optional(StreamCount{1, array[0]}) : std::nullopt;
}

Status Misfit(const ArrayEntry& entry, const DataInput& input) {
  Shape wanted{Dim::Named("streams"), Dim::Named("steps")};
  wanted.insert(wanted.end(), input.shape.begin(), input.shape.end());
  return InvalidArgument(fmt::format(
      "{} has shape {}, but the model has a state, so {} '{}' needs an array of shape {}",
      Describe(entry), ToString(ToShape(entry.array->shape())), input.role, input.name,
      ToString(wanted)));
}

// Null if there is none, which the binding explains.
ArrayEntry* EntryOf(std::span<ArrayEntry> entries, const DataInput& input, bool is_only_input) {
  const auto named = std::ranges::find(entries, input.name, &ArrayEntry::name);
  if (named != entries.end()) return &*named;
  std::vector<ArrayEntry*> others;
  for (ArrayEntry& entry : entries) {
    if (entry.name != "labels") others.push_back(&entry);
  }
  return is_only_input && others.size() == 1 ? others[0] : nullptr;
}

}  // namespace

Result<StreamCount> MergeStreams(std::span<ArrayEntry> entries, std::span<const DataInput> inputs) {
  StreamCount count;
  bool has_stream_axis = false;
  for (const DataInput& input : inputs) {
    ArrayEntry* entry = EntryOf(entries, input, inputs.size() == 1);
    if (entry == nullptr) {
      return InvalidArgument(
          fmt::format("no array is named '{0}'; save the steps of {1} '{0}' under that name",
                      input.name, input.role));
    }
    TARE_RETURN_IF_ERROR(At(Describe(*entry), entry->array.status()));
    const std::optional<StreamCount> own = CountStreams(entry->array->shape(), input.shape);
    if (!own) return Misfit(*entry, input);
    if (&input != inputs.data() && (own->streams != count.streams || own->steps != count.steps)) {
      return InvalidArgument(fmt::format(
          "{} has {} streams of {} steps, but that of '{}' has {} of {}; they must be as many",
          Describe(*entry), own->streams, own->steps, inputs[0].name, count.streams, count.steps));
    }
    count = *own;
    has_stream_axis = entry->array->shape().size() == input.shape.size() + 2;
    if (has_stream_axis) TARE_RETURN_IF_ERROR(At(Describe(*entry), entry->array->MergeStreams()));
  }
  const auto labels = std::ranges::find(entries, "labels", &ArrayEntry::name);
  if (has_stream_axis && labels != entries.end() && labels->array.ok() &&
      std::ranges::count(inputs, "labels", &DataInput::name) == 0) {
    const std::vector<int64_t>& shape = labels->array->shape();
    if (shape.size() > 1 && shape[0] == count.streams && shape[1] == count.steps)
      TARE_RETURN_IF_ERROR(At(Describe(*labels), labels->array->MergeStreams()));
  }
  return count;
}

Result<std::vector<int64_t>> ReadLabelsOfSteps(ArrayEntry& labels, StreamCount count) {
  if (!labels.array.ok() || labels.array->shape()[0] != count.streams)
    return ReadClassLabels(labels, count.streams * count.steps);
  TARE_ASSIGN_OR_RETURN(const std::vector<int64_t> classes, ReadClassLabels(labels, count.streams));
  std::vector<int64_t> of_steps;
  for (const int64_t label : classes) of_steps.insert(of_steps.end(), count.steps, label);
  return of_steps;
}

}  // namespace tare
