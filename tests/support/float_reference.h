#ifndef TARE_TESTS_SUPPORT_FLOAT_REFERENCE_H_
#define TARE_TESTS_SUPPORT_FLOAT_REFERENCE_H_

#include <string>
#include <vector>

#include "models/graph/graph.h"

// What tests of importers and passes observe about a graph, without LibTorch.
namespace tare {

// Runs a float graph in double, one element at a time, with its named dimensions
// at `sizes`. Takes and returns the ports' elements in row-major order.
std::vector<std::vector<double>> RunReference(const Graph& graph,
                                              const std::vector<std::vector<double>>& inputs,
                                              DimSizes sizes = {});

// "transpose conv mean"
std::string ListOps(const Graph& graph);

}  // namespace tare

#endif  // TARE_TESTS_SUPPORT_FLOAT_REFERENCE_H_
