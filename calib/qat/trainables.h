#ifndef TARE_CALIB_QAT_TRAINABLES_H_
#define TARE_CALIB_QAT_TRAINABLES_H_

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "calib/model/optimizer.h"
#include "calib/model/prepared.h"
#include "calib/qat/checkpoint/checkpoint.h"

namespace tare::qat {

// All of a model that training changes.
class Trainables {
 public:
  // Readies the model, which must outlive this. `calls` show how large its activations are.
  static Result<Trainables> Create(Prepared& model, std::span<const at::Tensor> calls);

  // Those that take gradients.
  std::vector<Trainable>& learned() { return learned_; }

  // Averages the workers' gradients and batch statistics. `share` is this one's of the batch.
  void Average(double share) const;

  // A copy on the host. What the observers have seen matters only to a run that goes on.
  State Save(bool with_observers) const;
  Status Restore(const State& saved);

 private:
  explicit Trainables(Prepared& model) : model_(&model) {}

  void AddLayer(size_t index, double output_size);

  Prepared* model_;
  std::vector<Trainable> learned_;
  // Those, and the statistics of live batch norms.
  State tensors_;
};

// Copies into each tensor of `into` its namesake in `from`.
Status CopyState(const State& from, const State& into);

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_TRAINABLES_H_
