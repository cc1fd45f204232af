#ifndef TARE_CALIB_API_MODEL_STATES_H_
#define TARE_CALIB_API_MODEL_STATES_H_

#include <map>
#include <string>

#include "calib/api/model_file.h"

namespace tare {

// Ties each of these outputs to its input. A .tare file must have those states already.
Status TieStates(const std::map<std::string, std::string>& states, ModelFile& model);

// Has the feeder give each step of a stream the state that the model has there.
Status CloseLoop(const ModelFile& model, Feeder& feeder);

}  // namespace tare

#endif  // TARE_CALIB_API_MODEL_STATES_H_
