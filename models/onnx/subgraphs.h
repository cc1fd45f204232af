#ifndef TARE_MODELS_ONNX_SUBGRAPHS_H_
#define TARE_MODELS_ONNX_SUBGRAPHS_H_

#include <onnx/onnx_pb.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tare::importing::from_onnx {

// What a node's graphs read from around it, without repeats.
std::vector<std::string> FindCaptures(const onnx::NodeProto& node);
std::vector<std::string> FindCaptures(const onnx::GraphProto& graph);

// The operators in a node's graphs, at any depth.
std::vector<std::string> FindInnerTypes(const onnx::NodeProto& node);

// Whether it is the If that PyTorch writes for squeezing an axis of unknown size.
bool SqueezesIfItCan(const onnx::NodeProto& node);

// The inputs that an If compares with a number to choose between two networks, such as a sample
// rate; and that number.
std::map<std::string, int64_t> FindSwitches(const onnx::GraphProto& graph);

}  // namespace tare::importing::from_onnx

#endif  // TARE_MODELS_ONNX_SUBGRAPHS_H_
