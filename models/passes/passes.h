#ifndef TARE_MODELS_PASSES_PASSES_H_
#define TARE_MODELS_PASSES_PASSES_H_

#include "models/graph/graph.h"
#include "sdk/base/errors.h"

// Each pass is in the file of its name. It keeps the float results, and may
// leave behind nodes that nothing reads.
namespace tare::passes {

// Lets nodes that compute the same share one result, so that later passes see one pattern
// however often an exporter has spelled its parts out.
void MergeCommonSubexpressions(Graph& graph);

// Where a Concat is split again, hands its parts straight to the readers, so that they need not
// share a grid.
Status ForwardSlices(Graph& graph);

// Moves Transposes past the operators that work in any layout, until they cancel.
Status ChooseLayout(Graph& graph);

// Joins chains of Reshapes, and drops those that change nothing.
void MergeReshapes(Graph& graph);

// Moves a Transpose that is flattened into a FullyConnected into its weights.
void FoldFlatten(Graph& graph);

// Turns arithmetic with a per-channel constant into ChannelAffine.
void MakeChannelAffines(Graph& graph);

// Folds scales, shifts and batch norms into the weighted operator before them.
void FoldAffine(Graph& graph);

// Folds a Pad into the window of the convolution or pool that reads it.
void FoldPads(Graph& graph);

// Turns an AveragePool over the whole image into a Mean.
void MakeMeans(Graph& graph);

// Folds each clamp into the bounds of the operator before it.
void FuseClamps(Graph& graph);

// Turns each elementwise sub-graph that depends on one tensor into one LookupTable.
void FuseTables(Graph& graph);

// Turns a layer norm or an RMS norm that is spelled out into a Normalize. Tables must be fused.
void FuseNormalizations(Graph& graph);

// Lets embeddings with equal weights, and the last matrix product that has them too, read one
// value.
void TieWeights(Graph& graph);

// Sets Node::stays_float between a detector's last layers and the outputs that hold its boxes.
// Boxes are known by an expectation over bins, or by anchors that are added before a Concat.
Status MarkDecoding(Graph& graph);

}  // namespace tare::passes

#endif  // TARE_MODELS_PASSES_PASSES_H_
