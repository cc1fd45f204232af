#ifndef TARE_CALIB_PTQ_SOURCE_GRIDS_H_
#define TARE_CALIB_PTQ_SOURCE_GRIDS_H_

#include "calib/model/prepared.h"

namespace tare {

// Whether the model that a placed graph came from was quantized, activations too.
bool HasSourceGrids(const Graph& placed);

// Tells the user which grids of a calibrated model differ from its source's.
Status NoteMovedGrids(Prepared& model);

}  // namespace tare

#endif  // TARE_CALIB_PTQ_SOURCE_GRIDS_H_
