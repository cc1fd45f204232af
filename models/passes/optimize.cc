#include "models/passes/optimize.h"

#include <fmt/format.h>

#include <variant>
#include <vector>

#include "models/passes/passes.h"

namespace tare {
namespace {

// The name of a derived size spells out its arithmetic, which folding changes.
Status InferShapes(Graph& graph) {
  for (const Node& node : graph.nodes) {
    std::vector<Shape> shapes;
    shapes.reserve(node.inputs.size());
    for (const ValueId input : node.inputs) shapes.push_back(graph.values[input].shape);
    TARE_ASSIGN_OR_RETURN(graph.values[node.output].shape,
                          At(fmt::format("node '{}'", node.name), InferShape(node.op, shapes)));
  }
  return {};
}

}  // namespace

Status Optimize(Graph& graph) {
  Prune(graph);
  TARE_RETURN_IF_ERROR(passes::ForwardSlices(graph));
  Prune(graph);
  TARE_RETURN_IF_ERROR(passes::ChooseLayout(graph));
  // Tables fuse late, since that would hide the scales and clamps in them.
  for (const auto pass :
       {passes::MergeReshapes, passes::MakeChannelAffines, passes::FoldAffine, passes::FuseClamps,
        passes::FuseTables, passes::FuseNormalizations, passes::MergeReshapes, passes::FoldFlatten,
        passes::FoldPads, passes::MakeMeans, passes::TieWeights}) {
    Prune(graph);
    pass(graph);
  }
  Prune(graph);
  TARE_RETURN_IF_ERROR(InferShapes(graph));
  TARE_RETURN_IF_ERROR(passes::MarkDecoding(graph));
  Prune(graph);
  return {};
}

}  // namespace tare
