#ifndef TARE_MODELS_TFLITE_VARIABLES_H_
#define TARE_MODELS_TFLITE_VARIABLES_H_

#include "models/importing/source_graph.h"
#include "models/tflite/model_file.h"

namespace tare::importing::from_tflite {

// Turns each variable of a streaming model into an input of its name, and an output "NAME/next".
// `graph` has a node for each of the file's operators.
void ExposeVariables(const ModelFile& file, SourceGraph& graph);

}  // namespace tare::importing::from_tflite

#endif  // TARE_MODELS_TFLITE_VARIABLES_H_
