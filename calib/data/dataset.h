#ifndef TARE_CALIB_DATA_DATASET_H_
#define TARE_CALIB_DATA_DATASET_H_

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "models/graph/framing.h"
#include "models/graph/shape.h"
#include "sdk/arith/integer.h"
#include "sdk/base/errors.h"
#include "sdk/image/preprocessing.h"

namespace tare {

// A dense tensor, in row-major order.
struct Array {
  std::vector<int64_t> shape;
  std::vector<float> values;
  // Of integers and booleans: the same numbers, of which `values` rounds the large ones. Where
  // floats came in their place, it is empty.
  std::vector<int64_t> integers;

  static Array OfIntegers(std::vector<int64_t> shape, std::vector<int64_t> integers) {
    std::vector<float> rounded(integers.begin(), integers.end());
    return {std::move(shape), std::move(rounded), std::move(integers)};
  }

  // A copy of one entry of axis 0, which keeps that axis.
  Array Entry(int64_t index) const;
  // Cuts the elements off, or repeats the last `period` of them.
  void Resize(size_t count, size_t period = 1);
};

// Its exact integers, or else its floats cast to that type.
std::vector<int64_t> IntegersOf(const Array& array, ElementType type);

// Each has one array for each input, with samples on axis 0. `stack` may be empty.
void AppendSample(std::span<const Array> sample, std::vector<Array>& stack);
// One entry of each array.
std::vector<Array> OneCall(std::span<const Array> arrays, int64_t index);

// What the model expects of one input.
struct DataInput {
  std::string name;
  Shape shape;
  // Required for image files. Arrays of uint8 get it too.
  std::optional<Preprocessing> preprocessing;
  // What messages call it. Targets are bound as if outputs were inputs.
  std::string_view role = "input";
  bool integers = false;
  // Of those integers.
  int64_t lowest = INT64_MIN;
  int64_t highest = INT64_MAX;
  // As in Port.
  int64_t index_limit = 0;
  // It may hold minus infinity.
  bool is_mask = false;
  // It holds token ids, and labels of its shape have one for each.
  bool is_text = false;
  // Required for sound files.
  std::optional<Framing> framing;
};

struct Batch {
  // Their indices in the data set.
  std::vector<int64_t> samples;
  // One for each input: [samples, ...DataLayout::sample_shapes[input]].
  std::vector<Array> inputs;
  // One for each sample or each token, or none.
  std::vector<int64_t> labels;
  // For training on mean squared error: one for each output.
  std::vector<Array> targets;
};

struct DataLayout {
  int64_t samples = 0;
  bool has_labels = false;
  bool labels_tokens = false;
  // Why labels that are there cannot be used. That stops only a command that needs them.
  std::string label_problem;
  // By number, if the labels were names.
  std::vector<std::string> class_names;
  // True if each sample is one whole input. Otherwise it is one row of the
  // input's axis 0, and its shape below starts with 1.
  bool whole_inputs = false;
  // One for each input, with the input's rank and layout.
  // Where samples differ, these are the largest one's.
  std::vector<std::vector<int64_t>> sample_shapes;
  // For each sample, a number that it shares with those of the same shapes: 0 for the largest, and
  // so on. Empty if all are alike.
  std::vector<int32_t> shape_groups;
  // Choices that were made for the user, to be shown once.
  std::vector<std::string> notes;
  // If the samples are the steps of streams: the first sample of each stream.
  std::vector<int64_t> stream_starts;
  // Whether they are frames of sound.
  bool is_sound = false;

  bool has_streams() const { return !stream_starts.empty(); }
  // Its first sample, and the one after its last.
  std::pair<int64_t, int64_t> StreamOf(int64_t sample) const {
    const auto next = std::ranges::upper_bound(stream_starts, sample);
    return {*(next - 1), next == stream_starts.end() ? samples : *next};
  }
  // Whether the sample is the step after `previous`.
  bool Follows(int64_t previous, int64_t sample) const {
    return has_streams() && sample == previous + 1 && StreamOf(sample).first != sample;
  }

  int32_t GroupOf(int64_t sample) const { return shape_groups.empty() ? 0 : shape_groups[sample]; }
  // The first of the samples, for as long as they have the same shapes.
  std::span<const int64_t> FirstAlike(std::span<const int64_t> indices) const {
    size_t count = 0;
    while (count < indices.size() && GroupOf(indices[count]) == GroupOf(indices[0])) ++count;
    return indices.first(count);
  }
};

inline constexpr std::string_view kGiveClasses =
    "list the model's classes in a file, one to a line and in its order, and pass that as "
    "--classes";

inline constexpr int64_t kMaxSamples = int64_t{1} << 24;

// Samples that stay on disk until they are read.
class Dataset {
 public:
  virtual ~Dataset() = default;

  virtual const DataLayout& layout() const = 0;
  // The samples must have the same shapes. Fastest if the indices ascend, also from call to call. A
  // value that the input cannot take is an error, which names its sample.
  virtual Result<std::vector<Array>> ReadInputs(std::span<const int64_t> indices) = 0;
  // None if the data has none.
  virtual Result<std::vector<int64_t>> ReadLabels(std::span<const int64_t> indices) = 0;
  // Where a message sends the user to mend it.
  virtual std::string PlaceOfLabel(int64_t sample) const {
    return "sample " + std::to_string(sample);
  }

  // The file or array that it lies in, if the data has several.
  virtual std::string SourceOf(int64_t /*sample*/) const { return ""; }

  Result<Batch> Read(std::span<const int64_t> indices) {
    Batch batch{{indices.begin(), indices.end()}};
    TARE_ASSIGN_OR_RETURN(batch.inputs, ReadInputs(indices));
    TARE_ASSIGN_OR_RETURN(batch.labels, ReadLabels(indices));
    return batch;
  }

 protected:
  Status CheckIndices(std::span<const int64_t> indices) const {
    for (const int64_t index : indices) {
      if (index < 0 || index >= layout().samples) {
        return Internal("the data has no sample " + std::to_string(index));
      }
    }
    return {};
  }
};

struct DataOptions {
  // Which half of an MNIST-style folder to take, if it has both.
  enum class Split : uint8_t { kTrain, kTest };
  Split split = Split::kTest;
  // For decoding images.
  int threads = 1;
  // Whether the user has just asked for the preprocessing, and so expects it to act.
  bool expects_preprocessing = false;
  // The names of the model's classes, in the order of its scores. May be empty.
  std::vector<std::string> class_list;
  // With 10.png before 2.png, as the oldest checkpoints have them.
  bool sorts_images_as_text = false;
  // Whether the samples are the steps of streams. An array then has an axis for each.
  bool has_streams = false;
  // Whether sound at another rate is resampled, or an error.
  bool resamples = false;
};

// Opens a .npy, .npz, IDX, image or sound file, or a folder of them, and binds it to the inputs.
Result<std::unique_ptr<Dataset>> OpenDataset(const std::filesystem::path& path,
                                             std::span<const DataInput> inputs,
                                             const DataOptions& options);

}  // namespace tare

#endif  // TARE_CALIB_DATA_DATASET_H_
