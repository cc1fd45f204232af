// What a program implements to train on its own data, or with its own loss. Public;
// include tare_host.h.
#ifndef TARE_CALIB_BASE_INTERFACE_BATCHES_H_
#define TARE_CALIB_BASE_INTERFACE_BATCHES_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "sdk/base/status.h"

namespace tare {

struct TensorBatch {
  // One for each input of the model, in its order and layout. Each has the input's
  // rank, with samples on axis 0; or one more leading axis, of whole inputs.
  std::vector<at::Tensor> inputs;
  // For cross-entropy: the class of each sample, as int64. For a language model, if any: the
  // token at each position, or -100.
  at::Tensor labels;
  // For mean squared error: one for each output, shaped like it.
  std::vector<at::Tensor> targets;
  // For a model with state: the whole inputs are clips of this many steps, one after the other.
  // Each clip starts with the state of its first step, and then carries its own.
  int64_t steps = 1;
};

class Batches {
 public:
  virtual ~Batches() = default;

  // In one epoch.
  virtual int64_t count() const = 0;
  // The same arguments must give the same batch, for training to resume exactly.
  // Calls mostly come in order.
  virtual Result<TensorBatch> Get(int64_t epoch, int64_t index) = 0;
  // Text that changes when the data does. A checkpoint refuses data with another.
  virtual Result<std::string> Fingerprint() {
    return Status(StatusCode::kUnsupported,
                  "a checkpoint needs batches that implement Fingerprint");
  }
};

struct LossInputs {
  const TensorBatch& batch;
  // The model's outputs, with samples on axis 0, and with gradients. They are on the model's
  // device, as are the float model's, and the batch is as it was given.
  const std::vector<at::Tensor>& outputs;
  // The untouched float model's. It runs only if this is called.
  std::function<const std::vector<at::Tensor>&()> float_outputs;
};

// Returns one number: the mean over the batch.
using Loss = std::function<Result<at::Tensor>(const LossInputs&)>;

}  // namespace tare

#endif  // TARE_CALIB_BASE_INTERFACE_BATCHES_H_
