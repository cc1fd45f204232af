#include <utility>

#include "calib/verify/engine.h"
#include "calib/verify/runtime_context.h"

namespace tare {
namespace {

class RuntimeEngine : public Engine {
 public:
  RuntimeEngine(Context context, Graph graph)
      : context_(std::move(context)), graph_(std::move(graph)) {}

  Result<std::vector<Array>> Run(std::span<const Array> inputs) override {
    TARE_ASSIGN_OR_RETURN(const DimSizes sizes, SizesOfCall(graph_, inputs));
    TARE_RETURN_IF_ERROR(Resize(context_, sizes));
    const int64_t calls = inputs[0].shape[0];
    std::vector<Array> outputs;
    while (const tare_tensor* tensor = context_.output(outputs.size())) {
      Array& output =
          outputs.emplace_back(Array{{calls}, std::vector<float>(calls * tensor->element_count)});
      output.shape.insert(output.shape.end(), tensor->shape, tensor->shape + tensor->rank);
    }
    for (int64_t call = 0; call < calls; ++call) {
      const auto part = [call](auto& array, const tare_tensor& tensor) {
        return std::span(array.values).subspan(call * tensor.element_count, tensor.element_count);
      };
      for (size_t i = 0; i < inputs.size(); ++i) {
        const tare_tensor& tensor = *context_.input(i);
        TARE_RETURN_IF_ERROR(context_.SetInput(tensor.name, part(inputs[i], tensor)));
      }
      TARE_RETURN_IF_ERROR(context_.Run());
      for (size_t i = 0; i < outputs.size(); ++i) {
        const tare_tensor& tensor = *context_.output(i);
        TARE_RETURN_IF_ERROR(context_.GetOutput(tensor.name, part(outputs[i], tensor)));
      }
    }
    return outputs;
  }

 private:
  Context context_;
  Graph graph_;
};

}  // namespace

Result<DimSizes> SizesOfCall(const Graph& graph, std::span<const Array> inputs) {
  DimSizes sizes;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Shape& shape = graph.values[graph.inputs[i].value].shape;
    if (!Bind(shape, std::span(inputs[i].shape).subspan(1), sizes)) {
      return InvalidArgument("the data does not fit the input " + ToString(shape));
    }
  }
  return sizes;
}

Result<std::unique_ptr<Engine>> MakeRuntimeEngine(std::span<const std::byte> file,
                                                  const Graph& graph, int threads) {
  TARE_ASSIGN_OR_RETURN(Context context, CreateContext(file, threads));
  return std::make_unique<RuntimeEngine>(std::move(context), graph);
}

}  // namespace tare
