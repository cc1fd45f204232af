#ifndef TARE_CALIB_DATA_TRAINING_EXAMPLES_H_
#define TARE_CALIB_DATA_TRAINING_EXAMPLES_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "calib/data/dataset.h"
#include "calib/data/feeder.h"
#include "calib/scheme/recipe/recipe.h"
#include "models/graph/graph.h"

namespace tare::feed {

// The samples of a data set, with what a loss compares the model's outputs to.
class Examples {
 public:
  // `feeder` is open on `path`, and must outlive the result.
  static Result<Examples> Open(Feeder& feeder, const std::filesystem::path& path,
                               const Graph& graph, TrainingRecipe::Loss loss);

  // With the shape of one sample.
  const std::vector<DataInput>& inputs() const { return inputs_; }
  const DataLayout& layout() const { return feeder_->layout(); }
  int64_t samples_per_call() const { return feeder_->samples_per_call(); }
  // One for each sample, or none.
  const std::vector<int64_t>& labels() const { return labels_; }
  bool has_targets() const { return targets_ != nullptr; }
  const std::vector<std::string>& notes() const { return notes_; }

  // How many samples a window of that size holds. One, if their shapes differ.
  int64_t SamplesIn(int64_t bytes) const;
  // `samples` ascend, and have the same shapes. The batch has labels only if they are for tokens.
  Result<Batch> Read(std::vector<int64_t> samples);
  // The first call reads all samples.
  Result<std::string> Fingerprint();

 private:
  Status CheckLabels(const Graph& graph) const;
  Status CheckTargets(std::span<const DataInput> outputs) const;

  Feeder* feeder_ = nullptr;
  std::vector<DataInput> inputs_;
  std::vector<int64_t> labels_;
  std::unique_ptr<Dataset> targets_;
  std::vector<std::string> notes_;
  std::string fingerprint_;
};

// [samples, tokens]. Empty without labels.
Array TokenLabelsOf(const Batch& batch);

}  // namespace tare::feed

#endif  // TARE_CALIB_DATA_TRAINING_EXAMPLES_H_
