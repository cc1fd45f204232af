#include "calib/data/generated.h"

#include <span>
#include <string>
#include <utility>

#include "calib/data/call_dataset.h"
#include "models/quant/precision.h"
#include "sdk/format/self_test.h"

namespace tare {

std::vector<Array> GenerateCall(const Graph& graph, const DimSizes& sizes, uint64_t seed) {
  std::vector<Array> inputs;
  for (const Port& port : graph.inputs) {
    const Value& value = graph.values[port.value];
    const int64_t count = ElementCount(value.shape).Evaluate(sizes).value();
    Array input{Evaluate(value.shape, sizes).value()};
    input.shape.insert(input.shape.begin(), 1);
    if (value.holds_integers()) {
      input = Array::OfIntegers(
          input.shape,
          port.only_value ? std::vector(count, *port.only_value)
                          : format::GenerateIntegers(seed, inputs.size(), count, port.index_limit));
    } else if (value.grid && !IsInt8(value)) {
      for (const int16_t code :
           format::GenerateWideInput(seed, inputs.size(), count, BitsOf(*value.grid)))
        input.values.push_back(Dequantize(code, *value.grid));
    } else {
      for (const int8_t code : format::GenerateInput(seed, inputs.size(), count)) {
        input.values.push_back(Dequantize(code, value.grid.value_or(format::kFloatInputGrid)));
      }
    }
    inputs.push_back(std::move(input));
  }
  return inputs;
}

std::unique_ptr<Dataset> MakeGeneratedData(const Graph& graph, const DimSizes& sizes, int64_t calls,
                                           uint64_t seeds_apart) {
  ShapeGroups::Shapes shapes;
  for (const Port& input : graph.inputs) {
    shapes.push_back(Evaluate(graph.values[input.value].shape, sizes).value());
  }
  ShapeGroups groups;
  groups.Add(shapes, calls);
  return MakeCallDataset(groups, [graph, sizes, seeds_apart](int64_t call) {
    return GenerateCall(graph, sizes, seeds_apart * (call + 1));
  });
}

}  // namespace tare
