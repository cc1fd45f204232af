#include "models/exporting/pin.h"

#include <map>
#include <string>
#include <utility>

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
    const Shape before = graph.values[node.output].shape;
    TARE_RETURN_IF_ERROR(UpdateShapes(graph, node));
    for (size_t axis = 0; axis < before.size(); ++axis) {
      if (before[axis].is_name())
        known.emplace(before[axis].names().front(), graph.values[node.output].shape[axis]);
    }
  }
  for (const Value& value : graph.values) {
    if (std::cmp_less_equal(ElementCount(value.shape).factor(), kMaxElements)) continue;
    return InvalidArgument("tensor '" + value.name + "' would be " + ToString(value.shape) +
                           ", which is 2^31 elements or more; use smaller sizes");
  }
  return graph;
}

}  // namespace tare::exporting
