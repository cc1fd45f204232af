#ifndef TARE_CALIB_DATA_STREAMS_COMPLETED_DATASET_H_
#define TARE_CALIB_DATA_STREAMS_COMPLETED_DATASET_H_

#include <filesystem>
#include <memory>
#include <span>

#include "calib/data/dataset.h"
#include "models/graph/graph.h"

namespace tare {

// Opens data for all of a graph's `inputs`, of which it need not hold these: the states, which are
// zero, and those that can have only one value.
Result<std::unique_ptr<Dataset>> OpenCompletedDataset(const std::filesystem::path& path,
                                                      const Graph& graph,
                                                      std::span<const DataInput> inputs,
                                                      DataOptions options);

}  // namespace tare

#endif  // TARE_CALIB_DATA_STREAMS_COMPLETED_DATASET_H_
