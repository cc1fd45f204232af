#include <algorithm>
#include <utility>

#include "calib/verify/engine.h"
#include "calib/verify/runtime_context.h"
#include "sdk/runner/sequence.h"

namespace tare {
namespace {

// Visits the elements of one call, as integers if the array has them.
Status VisitCall(auto& array, int64_t call, const tare_tensor& tensor, const auto& visit) {
  const size_t count = tensor.element_count;
  return array.integers.empty() ? visit(std::span(array.values).subspan(call * count, count))
                                : visit(std::span(array.integers).subspan(call * count, count));
}

// After a run, since the tensor's shape may depend on the data.
Status MakeRoom(Array& output, int64_t calls, const tare_tensor& tensor) {
  std::vector<int64_t> shape{calls};
  shape.insert(shape.end(), tensor.shape, tensor.shape + tensor.rank);
  if (output.shape == shape) return {};
  if (!output.shape.empty()) return Internal("the calls of one batch give different shapes");
  output = {std::move(shape), std::vector<float>(calls * tensor.element_count)};
  if (tensor.type == TARE_INT32 || tensor.type == TARE_INT64)
    output.integers.resize(output.values.size());
  return {};
}

class RuntimeEngine : public Engine {
 public:
  RuntimeEngine(Context context, Graph graph)
      : context_(std::move(context)), graph_(std::move(graph)) {}

  Result<std::vector<Array>> Run(std::span<const Array> inputs) override {
    TARE_ASSIGN_OR_RETURN(const DimSizes sizes, SizesOfCall(graph_, inputs));
    TARE_RETURN_IF_ERROR(Resize(context_, sizes));
    const int64_t calls = inputs[0].shape[0];
    std::vector<Array> outputs(graph_.outputs.size());
    for (int64_t call = 0; call < calls; ++call) {
      TARE_RETURN_IF_ERROR(context_.cache() != nullptr ? RunSequence(inputs, call, outputs)
                                                       : RunCall(inputs, call, outputs));
    }
    for (Array& output : outputs) {
      if (!output.integers.empty())
        output = Array::OfIntegers(std::move(output.shape), std::move(output.integers));
    }
    return outputs;
  }

 private:
  Status RunCall(std::span<const Array> inputs, int64_t call, std::span<Array> outputs) {
    const int64_t calls = inputs[0].shape[0];
    for (size_t i = 0; i < inputs.size(); ++i) {
      const tare_tensor& tensor = *context_.input(i);
      TARE_RETURN_IF_ERROR(VisitCall(inputs[i], call, tensor, [&](auto elements) {
        return context_.SetInput(tensor.name, elements);
      }));
    }
    TARE_RETURN_IF_ERROR(context_.Run());
    for (size_t i = 0; i < outputs.size(); ++i) {
      const tare_tensor& tensor = *context_.output(i);
      TARE_RETURN_IF_ERROR(MakeRoom(outputs[i], calls, tensor));
      TARE_RETURN_IF_ERROR(VisitCall(outputs[i], call, tensor, [&](auto elements) {
        return context_.GetOutput(tensor.name, elements);
      }));
    }
    return {};
  }

  Status RunSequence(std::span<const Array> inputs, int64_t call, std::span<Array> outputs) {
    std::vector<runner::Elements> given;
    for (size_t i = 0; i < inputs.size(); ++i) {
      TARE_RETURN_IF_ERROR(VisitCall(inputs[i], call, *context_.input(i), [&](auto elements) {
        given.emplace_back(std::vector(elements.begin(), elements.end()));
        return Status();
      }));
    }
    TARE_ASSIGN_OR_RETURN(const auto results, runner::RunSequence(context_, given));
    for (size_t i = 0; i < outputs.size(); ++i) {
      TARE_RETURN_IF_ERROR(MakeRoom(outputs[i], inputs[0].shape[0], *context_.output(i)));
      TARE_RETURN_IF_ERROR(
          VisitCall(outputs[i], call, *context_.output(i), [&]<typename T>(std::span<T> elements) {
            std::ranges::copy(std::get<std::vector<T>>(results[i]), elements.begin());
            return Status();
          }));
    }
    return {};
  }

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
