#ifndef TARE_CALIB_PTQ_EQUALIZE_REWRITE_H_
#define TARE_CALIB_PTQ_EQUALIZE_REWRITE_H_

#include <ATen/core/Tensor.h>

#include <map>

#include "calib/ptq/equalize/noise_model.h"

// The changes to a placed graph. Values keep their ids.
namespace tare::equalize {

// Changes the constants of the group's writers and readers.
void Rescale(Graph& graph, const ChannelGroup& group, const Rescaling& rescaling);

// Turns each x * gate(x) into x * gate(factors * x). `factors` are by the index of the node.
Status SplitGates(Graph& graph, const std::map<size_t, at::Tensor>& factors);

}  // namespace tare::equalize

#endif  // TARE_CALIB_PTQ_EQUALIZE_REWRITE_H_
