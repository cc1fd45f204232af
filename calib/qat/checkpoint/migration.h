#ifndef TARE_CALIB_QAT_CHECKPOINT_MIGRATION_H_
#define TARE_CALIB_QAT_CHECKPOINT_MIGRATION_H_

#include "calib/model/prepared.h"
#include "calib/qat/checkpoint/checkpoint.h"

// A checkpoint of version 1 knows its model by the checksum of a graph, and its layers by their
// places in that graph. The importers no longer make the same one.
namespace tare {

// Takes the graph's checksum on trust. MigrateState compares the weights instead.
void MigrateOrigin(Origin& saved, const Origin& expected);

// `start` is the state that a new run of this model would save. It supplies the quantizers that
// the old graph lacked. Refuses the state of another model.
Result<State> MigrateState(const State& saved, const State& start, const Prepared& model);

}  // namespace tare

#endif  // TARE_CALIB_QAT_CHECKPOINT_MIGRATION_H_
