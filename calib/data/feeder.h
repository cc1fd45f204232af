#ifndef TARE_CALIB_DATA_FEEDER_H_
#define TARE_CALIB_DATA_FEEDER_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "calib/base/interface/worker_group.h"
#include "calib/data/dataset.h"
#include "calib/data/streams/state_recorder.h"
#include "models/graph/graph.h"

namespace tare {

struct FeedOptions {
  DataOptions data;
  // Samples at a time. With 0, as many as keep the largest tensor small.
  int64_t batch_size = 0;
  // Sizes that the data must give these named dimensions.
  DimSizes dimensions;
  // A GPU waits for the host unless its tensors are larger.
  bool for_gpu = false;
};

// Turns a data set into calls of a model, and their results back into arrays.
//
// A call takes one sample. Only a model that is fixed to a batch of several takes
// that many, and the last call is filled up by repeating its last sample.
class Feeder {
 public:
  // Inputs are [calls, ...the input's shape]; labels and samples are by sample.
  using Consumer = std::function<Status(const Batch&)>;

  static Result<Feeder> Open(const Graph& graph, const std::filesystem::path& path,
                             const FeedOptions& options);

  // The data set must be bound to the graph's inputs.
  static Result<Feeder> Of(const Graph& graph, std::unique_ptr<Dataset> dataset,
                           const FeedOptions& options);

  const DataLayout& layout() const { return dataset_->layout(); }
  // Of the inputs' named dimensions, in the largest call.
  const DimSizes& sizes() const { return sizes_; }
  std::vector<int64_t> AllSamples() const;
  int64_t samples_per_call() const { return samples_per_call_; }
  int64_t calls_per_batch() const { return batch_size_ / samples_per_call_; }
  // For a caller that groups samples into calls itself.
  const Dataset& dataset() const { return *dataset_; }
  Result<std::vector<Array>> ReadInputs(std::span<const int64_t> indices);
  Result<std::vector<int64_t>> ReadLabels(std::span<const int64_t> indices) {
    return dataset_->ReadLabels(indices);
  }

  // For streams, whose states are otherwise zero: they become those that this model has when it
  // runs through each stream.
  void RecordStates(const Graph& graph, StateRecorder::Step step) {
    recorder_ = MakeRecorder(graph, std::move(step), StateRecorder::Start::kWithEachStream);
  }
  // For a second model on the same streams.
  StateRecorder MakeRecorder(const Graph& graph, StateRecorder::Step step,
                             StateRecorder::Start start) const;

  // Of a batch's samples, the one that each call starts with.
  std::vector<int64_t> FirstOfEachCall(std::span<const int64_t> indices) const;

  // Runs of samples that have one shape, and fit a batch.
  std::vector<std::span<const int64_t>> CutIntoBatches(std::span<const int64_t> indices) const;
  // One such run, as a consumer gets it.
  Result<Batch> Read(std::span<const int64_t> indices);
  // Reads the samples in order, in batches of one shape, and reports its progress. Of each it reads
  // only the shard's part; if that is empty, so is the batch.
  Status ForEachBatch(std::span<const int64_t> indices, const std::string& activity,
                      const Consumer& consume, const Shard& shard = {});

  // Stacks each output of a batch's calls as the data stacks its samples.
  std::vector<Array> Stack(std::vector<Array> outputs, int64_t samples) const;

  // Whether the output's shape can differ from one sample to the next.
  bool IsRagged(size_t output) const { return outputs_[output].is_ragged; }

 private:
  struct Output {
    // One that does not keeps an entry for each call.
    bool follows_batch = false;
    bool is_ragged = false;
  };

  Status GroupIntoCalls(const Graph& graph);

  std::unique_ptr<Dataset> dataset_;
  std::optional<StateRecorder> recorder_;
  std::vector<Output> outputs_;
  DimSizes sizes_;
  int64_t samples_per_call_ = 1;
  int64_t batch_size_ = 1;
};

// What each of a graph's inputs takes.
std::vector<DataInput> DataInputsOf(const Graph& graph);

}  // namespace tare

#endif  // TARE_CALIB_DATA_FEEDER_H_
