#include "models/exporting/pin.h"

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "sdk/arith/limits.h"

namespace tare::exporting {

Result<Graph> Pinned(Graph graph, const DimSizes& sizes) {
  std::map<std::string, Dim> known(sizes.begin(), sizes.end());
  const auto substitute = [&](Dim& dim) {
    Dim result = dim.factor();
    for (const std::string& name : dim.names()) {
      result = result * (known.contains(name) ? known.at(name) : Dim::Named(name));
    }
    dim = result;
  };
  for (const Port& input : graph.inputs) {
    for (Dim& dim : graph.values[input.value].shape) substitute(dim);
  }
  for (Node& node : graph.nodes) {
    for (Dim* dim : StatedDims(node.op)) substitute(*dim);
    std::vector<Shape> inputs;
    for (const ValueId input : node.inputs) inputs.push_back(graph.values[input].shape);
    TARE_ASSIGN_OR_RETURN(Shape shape, At("node '" + node.name + "'", InferShape(node.op, inputs)));
    Shape& declared = graph.values[node.output].shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (declared[axis].is_name()) known.emplace(declared[axis].names().front(), shape[axis]);
    }
    declared = std::move(shape);
  }
  for (const Value& value : graph.values) {
    if (std::cmp_less_equal(ElementCount(value.shape).factor(), kMaxElements)) continue;
    return InvalidArgument("tensor '" + value.name + "' would be " + ToString(value.shape) +
                           ", which is 2^31 elements or more; use smaller sizes");
  }
  return graph;
}

}  // namespace tare::exporting
