#include "calib/data/folders/joined_dataset.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "calib/data/arrays/array_dataset.h"
#include "calib/data/shape_groups.h"

namespace tare {
namespace {

class JoinedDataset final : public Dataset {
 public:
  JoinedDataset(std::string place, std::vector<DataPart> parts, std::span<const DataInput> inputs,
                const DataOptions& options)
      : place_(std::move(place)),
        parts_(std::move(parts)),
        inputs_(inputs.begin(), inputs.end()),
        options_(options) {}

  Status Survey(const FileList& list) {
    std::string label_problem;
    ShapeGroups groups;
    std::vector<int64_t> stream_starts;
    for (size_t part = 0; part < parts_.size(); ++part) {
      TARE_ASSIGN_OR_RETURN(const auto data, At(parts_[part].name, OpenAndLearnHolding(part)));
      DataLayout own = data->layout();
      own.has_labels |= parts_[part].label.has_value();
      if (part == 0) layout_ = own;
      if (own.whole_inputs != layout_.whole_inputs) {
        return InvalidArgument(
            fmt::format("{}: it has other axes than {}; stack all parts the same way",
                        parts_[part].name, parts_[0].name));
      }
      if (label_problem.empty()) label_problem = At(parts_[part].name, CheckLabels(own)).message();
      starts_.push_back(groups.samples());
      if (starts_.back() + own.samples > kMaxSamples) {
        return Unsupported(
            fmt::format("its samples exceed the limit of {}; give fewer", kMaxSamples));
      }
      for (const int64_t start : own.stream_starts) stream_starts.push_back(starts_.back() + start);
      groups.Add(own.sample_shapes, own.samples);
    }
    groups.Describe(layout_);
    layout_.stream_starts = std::move(stream_starts);
    layout_.notes.insert(layout_.notes.begin(), list.notes.begin(), list.notes.end());
    layout_.class_names = list.class_names;
    if (!label_problem.empty()) layout_.has_labels = layout_.labels_tokens = false;
    layout_.label_problem =
        label_problem.empty() && !layout_.has_labels ? list.label_problem : label_problem;
    return {};
  }

  const DataLayout& layout() const override { return layout_; }

  Result<std::vector<Array>> ReadInputs(std::span<const int64_t> indices) override {
    TARE_RETURN_IF_ERROR(CheckIndices(indices));
    if (layout_.FirstAlike(indices).size() < indices.size())
      return Internal("samples of different shapes are in one batch");
    std::vector<Array> inputs;
    for (const int64_t index : indices) {
      TARE_ASSIGN_OR_RETURN(const int64_t row, MoveTo(index));
      TARE_ASSIGN_OR_RETURN(const std::vector<Array> sample, open_->ReadInputs({&row, 1}));
      AppendSample(sample, inputs);
    }
    return inputs;
  }

  Result<std::vector<int64_t>> ReadLabels(std::span<const int64_t> indices) override {
    TARE_RETURN_IF_ERROR(CheckIndices(indices));
    std::vector<int64_t> labels;
    if (!layout_.has_labels) return labels;
    for (const int64_t index : indices) {
      if (const std::optional<int64_t> label = parts_[PartOf(index)].label;
          label && !layout_.labels_tokens) {
        labels.push_back(*label);
        continue;
      }
      TARE_ASSIGN_OR_RETURN(const int64_t row, MoveTo(index));
      TARE_ASSIGN_OR_RETURN(const std::vector<int64_t> own, open_->ReadLabels({&row, 1}));
      labels.insert(labels.end(), own.begin(), own.end());
    }
    return labels;
  }

  std::string PlaceOfLabel(int64_t sample) const override {
    const DataPart& part = parts_[PartOf(sample)];
    return part.label ? part.place_of_label
                      : fmt::format("{}: sample {}", part.name, sample - starts_[PartOf(sample)]);
  }

  std::string SourceOf(int64_t sample) const override { return parts_[PartOf(sample)].name; }

 private:
  Result<std::unique_ptr<Dataset>> OpenAs(size_t part, Holding holding) const {
    TARE_ASSIGN_OR_RETURN(ArrayFile file, parts_[part].open(holding));
    return MakeArrayDataset(fmt::format("{}: {}", place_, parts_[part].name), std::move(file),
                            inputs_, options_);
  }

  // As one sample first: a sequence [T] would pass for T sequences of one entry.
  Result<std::unique_ptr<Dataset>> OpenAndLearnHolding(size_t part) {
    holdings_.push_back(options_.has_streams ? Holding::kSamples : Holding::kOneSample);
    if (options_.has_streams) return OpenAs(part, Holding::kSamples);
    Result<std::unique_ptr<Dataset>> one = OpenAs(part, Holding::kOneSample);
    if (one.ok() && !(*one)->layout().whole_inputs) return one;
    Result<std::unique_ptr<Dataset>> several = OpenAs(part, Holding::kSamples);
    if (one.ok() && !several.ok()) return one;
    holdings_.back() = Holding::kSamples;
    return several;
  }

  Status CheckLabels(const DataLayout& own) const {
    if (!own.has_labels && !own.label_problem.empty()) return InvalidArgument(own.label_problem);
    if (own.has_labels == layout_.has_labels && own.labels_tokens == layout_.labels_tokens)
      return {};
    return InvalidArgument(fmt::format("it has {}labels, unlike {}; label all or none",
                                       own.has_labels ? "" : "no ", parts_[0].name));
  }

  size_t PartOf(int64_t sample) const {
    return std::ranges::upper_bound(starts_, sample) - starts_.begin() - 1;
  }

  // Opens the sample's part, and returns its index there.
  Result<int64_t> MoveTo(int64_t sample) {
    const size_t part = PartOf(sample);
    if (open_ == nullptr || part != open_part_) {
      TARE_ASSIGN_OR_RETURN(open_, At(fmt::format("{}: {}", place_, parts_[part].name),
                                      OpenAs(part, holdings_[part])));
      open_part_ = part;
    }
    return sample - starts_[part];
  }

  std::string place_;
  std::vector<DataPart> parts_;
  std::vector<DataInput> inputs_;
  DataOptions options_;
  DataLayout layout_;
  // For each part, its first sample.
  std::vector<int64_t> starts_;
  std::vector<Holding> holdings_;
  std::unique_ptr<Dataset> open_;
  size_t open_part_ = 0;
};

}  // namespace

Result<std::unique_ptr<Dataset>> JoinParts(std::string place, std::vector<DataPart> parts,
                                           const FileList& list, std::span<const DataInput> inputs,
                                           const DataOptions& options) {
  auto joined =
      std::make_unique<JoinedDataset>(std::move(place), std::move(parts), inputs, options);
  TARE_RETURN_IF_ERROR(joined->Survey(list));
  return joined;
}

}  // namespace tare
