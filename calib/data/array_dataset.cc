#include "calib/data/array_dataset.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "calib/data/binding.h"
#include "sdk/arith/limits.h"

namespace tare {
namespace {

bool IsInteger(float x) { return std::abs(x) < kMaxInteger && x == std::trunc(x); }

Status CheckValue(float x, const DataInput& input) {
  if (!std::isfinite(x) && !(input.is_mask && !input.integers && x < 0)) {
    return InvalidArgument(
        fmt::format("it holds {}; repair or remove the sample",
                    std::isnan(x) ? "NaN" : "infinity, or a number too large for float32"));
  }
  if (input.integers && !IsInteger(x)) {
    return InvalidArgument(
        fmt::format("it holds {}, but input '{}' takes integers below 2^24", x, input.name));
  }
  // Other indices may count from the end.
  const auto lowest = static_cast<float>(input.is_text ? 0 : -input.index_limit);
  if (input.index_limit > 0 && (x < lowest || x >= static_cast<float>(input.index_limit))) {
    return InvalidArgument(fmt::format(
        "it holds {}, but input '{}' chooses among {} rows; use the model's own tokenizer", x,
        input.name, input.index_limit));
  }
  return {};
}

Status AppendTokenLabels(StoredArray& labels, int64_t sample, std::vector<int64_t>& all) {
  std::vector<float> row(labels.sample_size());
  TARE_RETURN_IF_ERROR(labels.Read(sample, row));
  for (const float label : row) {
    if (!IsInteger(label)) return InvalidArgument(fmt::format("{} is not a token id", label));
    all.push_back(static_cast<int64_t>(label));
  }
  return {};
}

// A class number, alone or in a column, or a one-hot row.
Result<int64_t> ReadLabel(StoredArray& labels, int64_t sample) {
  std::vector<float> row(labels.sample_size());
  TARE_RETURN_IF_ERROR(labels.Read(sample, row));
  if (row.size() == 1) {
    if (IsInteger(row[0])) return static_cast<int64_t>(row[0]);
    return Unsupported(fmt::format("{} is not a class number", row[0]));
  }
  const auto hot = std::ranges::find(row, 1.0f);
  if (labels.shape().back() == std::ssize(row) && hot != row.end() &&
      std::ranges::count(row, 0.0f) == std::ssize(row) - 1) {
    return hot - row.begin();
  }
  return Unsupported("it is neither a class number nor a one-hot row");
}

// `shape` is that of the result, of rank 4.
void Transpose(std::span<const float> from, Relayout relayout, const std::vector<int64_t>& shape,
               std::span<float> to) {
  const int64_t size = shape[1] * shape[2] * shape[3];
  const int64_t rows = relayout == Relayout::kToChannelsFirst ? shape[1] : size / shape[3];
  const int64_t columns = size / rows;
  for (int64_t start = 0; start < std::ssize(to); start += size) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        to[start + row * columns + column] = from[start + column * rows + row];
      }
    }
  }
}

class ArrayDataset final : public Dataset {
 public:
  struct Feed {
    ArrayEntry entry;
    Relayout relayout;
    DataInput input;
  };

  ArrayDataset(std::string place, DataLayout layout, std::vector<Feed> feeds,
               std::optional<StoredArray> labels)
      : place_(std::move(place)),
        layout_(std::move(layout)),
        feeds_(std::move(feeds)),
        labels_(std::move(labels)) {}

  const DataLayout& layout() const override { return layout_; }

  Result<std::vector<Array>> ReadInputs(std::span<const int64_t> indices) override {
    TARE_RETURN_IF_ERROR(CheckIndices(indices));
    std::vector<Array> inputs;
    for (size_t input = 0; input < feeds_.size(); ++input) {
      const size_t size = feeds_[input].entry.array->sample_size();
      Array& array = inputs.emplace_back(
          Array{layout_.sample_shapes[input], std::vector<float>(indices.size() * size)});
      array.shape.insert(array.shape.begin(), std::ssize(indices));
      for (size_t i = 0; i < indices.size(); ++i) {
        const Status status =
            ReadSample(input, indices[i], std::span(array.values).subspan(i * size, size));
        if (!status.ok()) return AtSample(indices[i], Describe(feeds_[input].entry), status);
      }
    }
    return inputs;
  }

  Result<std::vector<int64_t>> ReadLabels(std::span<const int64_t> indices) override {
    TARE_RETURN_IF_ERROR(CheckIndices(indices));
    std::vector<int64_t> labels;
    for (size_t i = 0; labels_ && i < indices.size(); ++i) {
      const Status status = AppendLabels(indices[i], labels);
      if (!status.ok()) return AtSample(indices[i], "array 'labels'", status);
    }
    return labels;
  }

 private:
  Status AppendLabels(int64_t sample, std::vector<int64_t>& all) {
    if (layout_.labels_tokens) return AppendTokenLabels(labels_.value(), sample, all);
    TARE_ASSIGN_OR_RETURN(all.emplace_back(), ReadLabel(labels_.value(), sample));
    return {};
  }

  Status ReadSample(size_t input, int64_t sample, std::span<float> values) {
    Feed& feed = feeds_[input];
    if (feed.relayout == Relayout::kNone) {
      TARE_RETURN_IF_ERROR(feed.entry.array->Read(sample, values));
    } else {
      stored_.resize(values.size());
      TARE_RETURN_IF_ERROR(feed.entry.array->Read(sample, stored_));
      Transpose(stored_, feed.relayout, layout_.sample_shapes[input], values);
    }
    for (const float x : values) {
      if (feed.input.integers || !std::isfinite(x)) TARE_RETURN_IF_ERROR(CheckValue(x, feed.input));
    }
    return {};
  }

  Status AtSample(int64_t sample, std::string_view array, const Status& status) const {
    return At(fmt::format("{}: sample {} of {}", place_, sample, array), status);
  }

  std::string place_;
  DataLayout layout_;
  std::vector<Feed> feeds_;
  std::optional<StoredArray> labels_;
  std::vector<float> stored_;
};

// Labels of another kind (boxes, masks, text) must not stop a calibration.
Result<bool> AcceptLabels(Result<StoredArray>& labels, DataLayout& layout) {
  const Status status = labels.ok() ? ReadLabel(*labels, 0).status() : labels.status();
  if (status.code() == StatusCode::kUnsupported) {
    layout.notes.push_back("array 'labels' is ignored: " + status.message());
    return false;
  }
  TARE_RETURN_IF_ERROR(At("array 'labels'", status));
  if (labels->shape()[0] != layout.samples) {
    return InvalidArgument(fmt::format("there are {} samples but {} labels; save one for each",
                                       layout.samples, labels->shape()[0]));
  }
  return true;
}

Status CheckTokenLabels(const ArrayEntry& labels, const ArrayEntry& ids) {
  TARE_RETURN_IF_ERROR(At(Describe(labels), labels.array.status()));
  if (labels.array->shape() == ids.array->shape()) return {};
  return InvalidArgument(fmt::format(
      "{} is {}, but {} is {}; a language model has a label for each token, and Tare shifts them",
      Describe(labels), ToString(ToShape(labels.array->shape())), Describe(ids),
      ToString(ToShape(ids.array->shape()))));
}

}  // namespace

Result<std::unique_ptr<Dataset>> MakeArrayDataset(std::string place, ArrayFile file,
                                                  std::span<const DataInput> inputs,
                                                  const DataOptions& options) {
  TARE_ASSIGN_OR_RETURN(Binding binding, BindArrays(file.entries, inputs));
  DataLayout& layout = binding.layout;
  layout.notes.insert(layout.notes.begin(), file.notes.begin(), file.notes.end());

  std::optional<StoredArray> labels;
  const auto entry = std::ranges::find(file.entries, "labels", &ArrayEntry::name);
  if (entry != file.entries.end() &&
      std::ranges::find(inputs, "labels", &DataInput::name) == inputs.end()) {
    const auto text = std::ranges::find_if(inputs, &DataInput::is_text);
    if (text != inputs.end()) {
      const ArrayEntry& ids = file.entries[binding.inputs[text - inputs.begin()].entry];
      TARE_RETURN_IF_ERROR(CheckTokenLabels(*entry, ids));
      layout.has_labels = layout.labels_tokens = true;
    } else {
      TARE_ASSIGN_OR_RETURN(layout.has_labels, AcceptLabels(entry->array, layout));
    }
    if (layout.has_labels) labels = *std::move(entry->array);
  }

  std::vector<ArrayDataset::Feed> feeds;
  for (size_t i = 0; i < inputs.size(); ++i) {
    ArrayEntry& bound = file.entries[binding.inputs[i].entry];
    // Bytes look like pixels, which a stored preprocessing might be thought to reach.
    if (inputs[i].preprocessing && (options.expects_preprocessing || bound.array->holds_bytes())) {
      layout.notes.push_back(fmt::format(
          "{} is used as it is: the preprocessing applies only to image files", Describe(bound)));
    }
    feeds.push_back({std::move(bound), binding.inputs[i].relayout, inputs[i]});
  }
  return std::make_unique<ArrayDataset>(std::move(place), std::move(layout), std::move(feeds),
                                        std::move(labels));
}

}  // namespace tare
