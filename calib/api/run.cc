#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "calib/api/call.h"
#include "calib/api/commands.h"
#include "calib/api/model_file.h"
#include "calib/base/result_file.h"
#include "calib/data/arrays/npz_writer.h"

namespace tare {
namespace {

// Writes the outputs of batch after batch.
class OutputWriter {
 public:
  OutputWriter(NpzWriter& writer, const Graph& graph, const Feeder& feeder)
      : writer_(writer), feeder_(feeder), layout_(feeder.layout()) {
    for (const Port& port : graph.outputs) {
      types_.push_back(InterfaceTypeOf(graph.values[port.value].type));
      outputs_.push_back({port.name, std::string(NameOf(types_.back()))});
    }
  }

  Status Add(std::span<const int64_t> samples, std::vector<Array> calls) {
    return layout_.has_streams()
               ? AddSteps(samples, calls)
               : AddSamples(samples, feeder_.Stack(std::move(calls), std::ssize(samples)));
  }

  const std::vector<RunOutcome::Output>& outputs() const { return outputs_; }

 private:
  Status AddSamples(std::span<const int64_t> samples, std::span<const Array> arrays) {
    const std::vector<int64_t> firsts = feeder_.FirstOfEachCall(samples);
    for (size_t i = 0; i < arrays.size(); ++i) {
      const bool by_sample = arrays[i].shape[0] == std::ssize(samples);
      TARE_RETURN_IF_ERROR(Write(i, arrays[i], by_sample ? samples : firsts, feeder_.IsRagged(i)));
    }
    return {};
  }

  Status AddSteps(std::span<const int64_t> samples, std::span<const Array> calls) {
    for (int64_t call = 0; call < std::ssize(samples); ++call) {
      const std::vector<Array> step = OneCall(calls, call);
      for (size_t i = 0; i < steps_.size(); ++i) {
        if (std::ranges::equal(std::span(step[i].shape).subspan(1),
                               std::span(steps_[i].shape).subspan(1)))
          continue;
        return Unsupported(
            fmt::format("the size of output '{}' changes within a stream, so its steps cannot be "
                        "stacked; leave it out with --outputs",
                        outputs_[i].name));
      }
      AppendSample(step, steps_);
      if (samples[call] + 1 < layout_.StreamOf(samples[call]).second) continue;
      for (size_t i = 0; i < steps_.size(); ++i) {
        steps_[i].shape.insert(steps_[i].shape.begin(), 1);
        TARE_RETURN_IF_ERROR(
            Write(i, steps_[i], {&stream_, 1}, lengths_differ_ || feeder_.IsRagged(i)));
      }
      steps_.clear();
      ++stream_;
    }
    return {};
  }

  // If they are ragged, each entry of axis 0 gets an array, which is named after its number.
  Status Write(size_t index, const Array& rows, std::span<const int64_t> numbers, bool is_ragged) {
    auto& [name, type, shape] = outputs_[index];
    if (!is_ragged) {
      const int64_t earlier = shape.empty() ? 0 : shape[0];
      shape = rows.shape;
      shape[0] += earlier;
      return writer_.Append(name, rows, types_[index]);
    }
    for (int64_t i = 0; i < rows.shape[0]; ++i) {
      Array entry = rows.Entry(i);
      entry.shape.erase(entry.shape.begin());
      TARE_RETURN_IF_ERROR(
          writer_.Add(fmt::format("{}/{}", name, numbers[i]), entry, types_[index]));
    }
    return {};
  }

  NpzWriter& writer_;
  const Feeder& feeder_;
  const DataLayout& layout_;
  const bool lengths_differ_ = std::ranges::any_of(layout_.stream_starts, [this](int64_t start) {
    return layout_.StreamOf(start).second - start != layout_.StreamOf(0).second;
  });
  std::vector<ElementType> types_;
  std::vector<RunOutcome::Output> outputs_;
  // The stream that is under way, and its outputs so far.
  int64_t stream_ = 0;
  std::vector<Array> steps_;
};

Result<RunOutcome> RunModel(const RunOptions& options, const std::filesystem::path& output,
                            const CallOptions& call) {
  TARE_ASSIGN_OR_RETURN(
      OutputFile file,
      CreateResultFile(output, ResultKind::kNpz,
                       std::array{options.model.path, options.data.path, options.data.classes}));
  TARE_ASSIGN_OR_RETURN(NpzWriter writer, NpzWriter::Create(std::move(file)));
  TARE_ASSIGN_OR_RETURN(const ModelFile model, OpenModel(options.model));
  TARE_ASSIGN_OR_RETURN(const OpenedEngine opened, OpenEngine(model, options.engine, call));
  TARE_ASSIGN_OR_RETURN(Feeder feeder, OpenData(model, options.data, {.threads = call.threads},
                                                opened.device.device));

  OutputWriter outputs(writer, model.graph, feeder);
  const auto write = [&](const Batch& batch) -> Status {
    TARE_ASSIGN_OR_RETURN(std::vector<Array> calls,
                          At(options.data.path.string(), opened.engine->Run(batch.inputs)));
    return outputs.Add(batch.samples, std::move(calls));
  };
  opened.device.Announce();
  TARE_RETURN_IF_ERROR(feeder.ForEachBatch(feeder.AllSamples(), "running", write));
  TARE_RETURN_IF_ERROR(writer.Commit());

  const DataLayout& layout = feeder.layout();
  RunOutcome outcome{opened.placement(), layout.samples, outputs.outputs()};
  outcome.streams = std::ssize(layout.stream_starts);
  if (feeder.dataset().SourceOf(0).empty()) return outcome;
  for (const int64_t sample : layout.has_streams() ? layout.stream_starts : feeder.AllSamples())
    outcome.files.push_back(feeder.dataset().SourceOf(sample));
  return outcome;
}

}  // namespace

Result<RunOutcome> Run(const RunOptions& options, const std::filesystem::path& output,
                       const CallOptions& call) {
  return RunCommand(call, CountCores(), [&](const CallOptions& completed) {
    return RunModel(options, output, completed);
  });
}

}  // namespace tare
