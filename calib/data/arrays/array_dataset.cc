#include "calib/data/arrays/array_dataset.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "calib/data/arrays/array_labels.h"
#include "calib/data/arrays/binding.h"
#include "calib/data/arrays/number_type.h"
#include "calib/data/arrays/pixel_arrays.h"
#include "calib/data/arrays/stream_arrays.h"
#include "calib/data/images/image_input.h"

namespace tare {
namespace {

// Without an early exit, so that it vectorizes.
bool AreFinite(std::span<const float> values) {
  const float* end = values.data() + values.size();
  int finite = 1;
#pragma omp simd reduction(& : finite)
  for (const float* x = values.data(); x < end; ++x) finite &= std::isfinite(*x) ? 1 : 0;
  return finite != 0;
}

Status CheckValue(float x, const DataInput& input) {
  if (!std::isfinite(x) && !(input.is_mask && !input.integers && x < 0)) {
    return InvalidArgument(
        fmt::format("it holds {}; repair or remove the sample",
                    std::isnan(x) ? "NaN" : "infinity, or a number too large for float32"));
  }
  if (input.integers && x != std::trunc(x)) {
    return InvalidArgument(
        fmt::format("it holds {}, but input '{}' takes integers", x, input.name));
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

Status ReadIntegers(const StoredArray& array, const DataInput& input, std::span<int64_t> integers) {
  const auto fits = [&](int64_t x) { return x >= input.lowest && x <= input.highest; };
  if (array.GetIntegers(integers) && std::ranges::all_of(integers, fits)) return {};
  if (input.lowest == input.highest) {
    return InvalidArgument(fmt::format(
        "the model was imported for {0} = {1}; for another value, import it with --dim {0}=N",
        input.name, input.lowest));
  }
  return InvalidArgument(
      fmt::format("it holds a number that input '{}' cannot take; use integers from {} to {}",
                  input.name, input.lowest, input.highest));
}

// `shape` is that of the result, of rank 4.
void ChangeLayout(std::span<const float> from, Relayout relayout, const std::vector<int64_t>& shape,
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
    bool holds_pixels;
  };
  // At most one of the two.
  struct Labels {
    std::vector<int64_t> classes;
    std::optional<StoredArray> tokens;
  };

  ArrayDataset(std::string place, DataLayout layout, std::vector<Feed> feeds, Labels labels)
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
      const Feed& feed = feeds_[input];
      const bool is_exact = feed.input.integers && feed.relayout == Relayout::kNone;
      if (is_exact) array.integers.resize(array.values.size());
      for (size_t i = 0; i < indices.size(); ++i) {
        Status status =
            ReadSample(input, indices[i], std::span(array.values).subspan(i * size, size));
        if (status.ok() && is_exact) {
          status = ReadIntegers(*feed.entry.array, feed.input,
                                std::span(array.integers).subspan(i * size, size));
        }
        if (!status.ok()) return AtSample(indices[i], Describe(feeds_[input].entry), status);
      }
    }
    return inputs;
  }

  Result<std::vector<int64_t>> ReadLabels(std::span<const int64_t> indices) override {
    TARE_RETURN_IF_ERROR(CheckIndices(indices));
    std::vector<int64_t> labels;
    for (const int64_t index : indices) {
      if (!labels_.classes.empty()) labels.push_back(labels_.classes[index]);
      if (!labels_.tokens) continue;
      const Status status = AppendTokenLabels(*labels_.tokens, index, labels);
      if (!status.ok()) return AtSample(index, "array 'labels'", status);
    }
    return labels;
  }

  // Whether the arrays that should have been preprocessed were.
  Status CheckFirstSamples(bool is_stated) {
    constexpr int64_t kValuesToJudge = 1 << 16;
    for (size_t input = 0; input < feeds_.size(); ++input) {
      const Feed& feed = feeds_[input];
      if (!feed.input.preprocessing || feed.holds_pixels || !AsImageInput(feed.input).ok())
        continue;
      const int64_t size = feed.entry.array->sample_size();
      const int64_t count =
          std::min(layout_.samples, std::max<int64_t>(kValuesToJudge / (size + 1), 4));
      std::vector<float> values(count * size);
      for (int64_t i = 0; i < count; ++i) {
        // A sample's own fault is reported when it is used.
        if (!ReadSample(input, i, std::span(values).subspan(i * size, size)).ok()) return {};
      }
      TARE_RETURN_IF_ERROR(
          At(Describe(feed.entry),
             CheckPreprocessed(feed.input, layout_.sample_shapes[input], values, is_stated)));
    }
    return {};
  }

 private:
  Status ReadSample(size_t input, int64_t sample, std::span<float> values) {
    Feed& feed = feeds_[input];
    if (feed.relayout == Relayout::kNone) {
      TARE_RETURN_IF_ERROR(feed.entry.array->Read(sample, values));
    } else {
      stored_.resize(values.size());
      TARE_RETURN_IF_ERROR(feed.entry.array->Read(sample, stored_));
      ChangeLayout(stored_, feed.relayout, layout_.sample_shapes[input], values);
    }
    if (feed.holds_pixels)
      return PreprocessPixels(feed.input, layout_.sample_shapes[input], values);
    if (!feed.input.integers && AreFinite(values)) return {};
    for (const float x : values) TARE_RETURN_IF_ERROR(CheckValue(x, feed.input));
    return {};
  }

  Status AtSample(int64_t sample, std::string_view array, const Status& status) const {
    if (!layout_.has_streams())
      return At(fmt::format("{}: sample {} of {}", place_, sample, array), status);
    const int64_t steps = layout_.StreamOf(0).second;
    return At(fmt::format("{}: step {} of stream {} of {}", place_, sample % steps, sample / steps,
                          array),
              status);
  }

  std::string place_;
  DataLayout layout_;
  std::vector<Feed> feeds_;
  Labels labels_;
  std::vector<float> stored_;
};

}  // namespace

Result<std::unique_ptr<Dataset>> MakeArrayDataset(std::string place, ArrayFile file,
                                                  std::span<const DataInput> inputs,
                                                  const DataOptions& options) {
  StreamCount count;
  if (options.has_streams) {
    TARE_ASSIGN_OR_RETURN(count, MergeStreams(file.entries, inputs));
  }
  TARE_ASSIGN_OR_RETURN(Binding binding, BindArrays(file.entries, inputs));
  DataLayout& layout = binding.layout;
  for (int64_t stream = 0; options.has_streams && stream < count.streams; ++stream)
    layout.stream_starts.push_back(stream * count.steps);
  layout.notes.insert(layout.notes.begin(), file.notes.begin(), file.notes.end());

  ArrayDataset::Labels labels;
  const auto entry = std::ranges::find(file.entries, "labels", &ArrayEntry::name);
  if (entry != file.entries.end() &&
      std::ranges::find(inputs, "labels", &DataInput::name) == inputs.end()) {
    const auto text = std::ranges::find_if(inputs, &DataInput::is_text);
    if (text != inputs.end()) {
      const ArrayEntry& ids = file.entries[binding.inputs[text - inputs.begin()].entry];
      layout.label_problem = CheckTokenLabels(*entry, ids).message();
      layout.labels_tokens = layout.label_problem.empty();
      if (layout.labels_tokens) labels.tokens = *std::move(entry->array);
    } else {
      Result<std::vector<int64_t>> classes = options.has_streams
                                                 ? ReadLabelsOfSteps(*entry, count)
                                                 : ReadClassLabels(*entry, layout.samples);
      layout.label_problem = classes.status().message();
      if (classes.ok()) labels.classes = *std::move(classes);
    }
    layout.has_labels = layout.label_problem.empty();
  }

  std::vector<ArrayDataset::Feed> feeds;
  for (size_t i = 0; i < inputs.size(); ++i) {
    ArrayEntry& bound = file.entries[binding.inputs[i].entry];
    const bool holds_pixels = inputs[i].preprocessing && bound.array->holds_uint8();
    const auto has_colour = [](const DataInput& input) {
      const Result<ImageInput> image = AsImageInput(input);
      return image.ok() && image->channels == 3;
    };
    if (holds_pixels && !has_colour(inputs[i]) && std::ranges::any_of(inputs, has_colour)) {
      return InvalidArgument(Describe(bound) +
                             " is of uint8, and may hold grey pixels or a mask; save it as "
                             "float32, with the values that the model takes");
    }
    if (holds_pixels || (inputs[i].preprocessing && options.expects_preprocessing)) {
      layout.notes.push_back(Describe(bound) +
                             (holds_pixels
                                  ? " holds pixels, and gets the preprocessing"
                                  : " is not of uint8, and so counts as preprocessed already"));
    }
    feeds.push_back({std::move(bound), binding.inputs[i].relayout, inputs[i], holds_pixels});
  }
  auto dataset = std::make_unique<ArrayDataset>(std::move(place), std::move(layout),
                                                std::move(feeds), std::move(labels));
  TARE_RETURN_IF_ERROR(dataset->CheckFirstSamples(options.expects_preprocessing));
  return dataset;
}

}  // namespace tare
