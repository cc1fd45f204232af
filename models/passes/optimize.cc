#include "models/passes/optimize.h"

#include "models/passes/passes.h"

namespace tare {
Status Optimize(Graph& graph) {
  Prune(graph);
  passes::MergeCommonSubexpressions(graph);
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
  // The name of a derived size spells out its arithmetic, which folding changes.
  for (const Node& node : graph.nodes) TARE_RETURN_IF_ERROR(UpdateShapes(graph, node));
  TARE_RETURN_IF_ERROR(passes::MarkDecoding(graph));
  Prune(graph);
  return {};
}

}  // namespace tare
