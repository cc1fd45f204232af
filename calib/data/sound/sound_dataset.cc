#include "calib/data/sound/sound_dataset.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "calib/data/shape_groups.h"
#include "calib/data/sound/framing.h"
#include "calib/data/sound/sound_file.h"

namespace tare {
namespace {

class SoundDataset final : public Dataset {
 public:
  SoundDataset(FileList list, const DataInput& input)
      : list_(std::move(list)), input_(input), framing_(input.framing.value()) {}

  Status Survey(const DataOptions& options) {
    layout_ = {.has_labels = !list_.labels.empty(),
               .label_problem = list_.label_problem,
               .class_names = list_.class_names,
               .whole_inputs = input_.shape.size() < 2 || options.has_streams,
               .notes = list_.notes,
               .is_sound = true};
    ShapeGroups groups;
    for (size_t file = 0; file < list_.files.size(); ++file) {
      const Result<int64_t> samples = CountSamples(file, options.resamples);
      // The caller names a single file.
      if (!samples.ok())
        return list_.folder.empty() ? samples.status() : At(list_.files[file], samples.status());
      const int64_t frames = framing_.frame == 0 ? 1 : (*samples + framing_.hop - 1) / framing_.hop;
      starts_.push_back(groups.samples());
      if (groups.samples() + frames > kMaxSamples)
        return Unsupported(
            fmt::format("its frames exceed the limit of {}; give fewer", kMaxSamples));
      groups.Add({ShapeOfFrame(input_.shape, framing_.frame == 0 ? *samples : framing_.frame)},
                 frames);
    }
    groups.Describe(layout_);
    if (options.has_streams) layout_.stream_starts = starts_;
    return {};
  }

  const DataLayout& layout() const override { return layout_; }

  Result<std::vector<Array>> ReadInputs(std::span<const int64_t> indices) override {
    TARE_RETURN_IF_ERROR(CheckIndices(indices));
    std::vector<Array> inputs;
    for (const int64_t index : indices) {
      const size_t file = FileOf(index);
      TARE_RETURN_IF_ERROR(At(list_.PathOf(file).string(), Load(file)));
      const Array frame = FrameOf(index - starts_[file]);
      AppendSample({&frame, 1}, inputs);
    }
    return inputs;
  }

  Result<std::vector<int64_t>> ReadLabels(std::span<const int64_t> indices) override {
    TARE_RETURN_IF_ERROR(CheckIndices(indices));
    std::vector<int64_t> labels;
    if (!layout_.has_labels) return labels;
    for (const int64_t index : indices) labels.push_back(list_.labels[FileOf(index)]);
    return labels;
  }

  std::string PlaceOfLabel(int64_t sample) const override {
    return list_.PlaceOfLabel(FileOf(sample));
  }
  std::string SourceOf(int64_t sample) const override {
    return list_.files.size() > 1 ? list_.files[FileOf(sample)] : "";
  }

 private:
  // At the model's rate.
  Result<int64_t> CountSamples(size_t file, bool resamples) {
    TARE_ASSIGN_OR_RETURN(const SoundInfo info, ReadSoundInfo(list_.PathOf(file)));
    const bool differs = info.sample_rate != framing_.sample_rate;
    if (differs && !resamples) {
      return InvalidArgument(
          fmt::format("its sample rate is {} Hz, but the model takes {} Hz; pass --resample",
                      info.sample_rate, framing_.sample_rate));
    }
    if (differs)
      Note(fmt::format("sound at {} Hz is resampled to {} Hz", info.sample_rate,
                       framing_.sample_rate));
    if (info.channels > 1) Note(fmt::format("sound of {} channels is mixed to one", info.channels));
    return std::max<int64_t>(info.SamplesAt(framing_.sample_rate), 1);
  }

  void Note(std::string note) {
    if (std::ranges::count(layout_.notes, note) == 0) layout_.notes.push_back(std::move(note));
  }

  size_t FileOf(int64_t sample) const {
    return std::ranges::upper_bound(starts_, sample) - starts_.begin() - 1;
  }

  Status Load(size_t file) {
    if (loaded_ == file) return {};
    loaded_.reset();
    TARE_ASSIGN_OR_RETURN(sound_, DecodeSound(list_.PathOf(file), framing_.sample_rate));
    if (sound_.empty()) sound_.push_back(0);
    for (float& sample : sound_) sample *= framing_.full_scale;
    loaded_ = file;
    return {};
  }

  Array FrameOf(int64_t step) const {
    const int64_t length = framing_.frame == 0 ? std::ssize(sound_) : framing_.frame;
    const int64_t first = framing_.frame == 0 ? 0 : (step + 1) * framing_.hop - length;
    Array frame{ShapeOfFrame(input_.shape, length), std::vector<float>(length)};
    frame.shape.insert(frame.shape.begin(), 1);
    for (int64_t at = std::max<int64_t>(first, 0);
         at < std::min(first + length, std::ssize(sound_)); ++at)
      frame.values[at - first] = sound_[at];
    if (!input_.integers) return frame;
    for (const float sample : frame.values)
      frame.integers.push_back(
          std::clamp<int64_t>(std::llround(sample), input_.lowest, input_.highest));
    return Array::OfIntegers(std::move(frame.shape), std::move(frame.integers));
  }

  FileList list_;
  DataInput input_;
  Framing framing_;
  DataLayout layout_;
  // For each file, its first frame.
  std::vector<int64_t> starts_;
  std::optional<size_t> loaded_;
  std::vector<float> sound_;
};

}  // namespace

Result<std::unique_ptr<Dataset>> MakeSoundDataset(FileList list, std::span<const DataInput> inputs,
                                                  const DataOptions& options) {
  const DataInput& input = inputs[0];
  if (inputs.size() != 1 || !input.framing) {
    return InvalidArgument(
        "this is sound; state how the model takes it with --sample-rate, and with --frame and "
        "--hop if need be");
  }
  TARE_RETURN_IF_ERROR(At("input '" + input.name + "'", CheckFraming(*input.framing, input.shape)));
  auto dataset = std::make_unique<SoundDataset>(std::move(list), input);
  TARE_RETURN_IF_ERROR(dataset->Survey(options));
  return dataset;
}

}  // namespace tare
