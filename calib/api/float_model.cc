#include <span>
#include <utility>

#include "calib/api/call.h"
#include "calib/api/float_model_impl.h"
#include "calib/api/program_batches.h"
#include "calib/sim/feeds.h"
#include "calib/sim/samples.h"

namespace tare {
namespace {

std::vector<PortInfo> DescribePorts(const Graph& graph, std::span<const Port> ports) {
  std::vector<PortInfo> infos;
  for (const Port& port : ports) {
    PortInfo& info = infos.emplace_back(PortInfo{port.name});
    for (const Dim& dim : graph.values[port.value].shape) {
      info.shape.push_back(dim.Evaluate({}).value_or(-1));
    }
  }
  return infos;
}

}  // namespace

FloatModel::FloatModel(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

Result<FloatModel> FloatModel::Load(const std::filesystem::path& path,
                                    const FloatModelOptions& options) {
  TARE_ASSIGN_OR_RETURN(
      ModelFile file,
      OpenFloatModel({path, options.dimensions, options.outputs, options.preprocess, options.inputs,
                      options.states, options.sound, options.kv_cache, options.fuse_attention}));
  return FloatModel(std::make_shared<const Impl>(Impl{std::move(file)}));
}

Result<std::unique_ptr<Batches>> FloatModel::OpenData(const DataSource& data) const {
  TARE_ASSIGN_OR_RETURN(Feeder feeder, tare::OpenData(*impl_, data, {.threads = CountCores()}));
  return ToBatches(std::move(feeder));
}

std::vector<PortInfo> FloatModel::inputs() const {
  return DescribePorts(impl_->graph, impl_->graph.inputs);
}

std::vector<PortInfo> FloatModel::outputs() const {
  return DescribePorts(impl_->graph, impl_->graph.outputs);
}

Result<std::vector<at::Tensor>> FloatModel::Run(const std::vector<at::Tensor>& inputs) const {
  const Graph& graph = impl_->graph;
  const std::vector<ValueId> fetches = ValuesOf(graph.outputs);
  TARE_ASSIGN_OR_RETURN(const std::vector<at::Tensor> calls, ToCalls(graph, inputs));
  TARE_ASSIGN_OR_RETURN(std::vector<at::Tensor> outputs,
                        sim::Executor(graph).Run(ToFeeds(graph, calls), fetches));
  return ToSamples(graph, fetches, std::move(outputs));
}

}  // namespace tare
