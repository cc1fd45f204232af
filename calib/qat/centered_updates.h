#ifndef TARE_CALIB_QAT_CENTERED_UPDATES_H_
#define TARE_CALIB_QAT_CENTERED_UPDATES_H_

#include <ATen/core/Tensor.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "calib/model/optimizer.h"
#include "calib/model/prepared.h"
#include "calib/qat/step_sizes.h"

namespace tare::qat {

// Has the optimizer move each layer in coordinates that hardly affect one another. With s the scale
// of a channel, q its codes and m the mean input:
//   result = s * q . (x - m) + mean_result.
// So the bias makes up at once for a weight that changes its code, which would otherwise shift the
// whole channel. A learned scale takes the weights with it, and so acts as a gain.
class CenteredUpdates {
 public:
  static bool Suit(const Graph& graph, const TrainingRecipe& recipe);

  // The model must outlive it, and its weights must be mutable. `calls` show the mean inputs. It
  // sets the sizes of the layers' trainables.
  static Result<CenteredUpdates> Create(Prepared& model, std::span<const at::Tensor> calls,
                                        std::span<Trainable> trainables);

  // These two enclose the optimizer's step, which counts from 0.
  void BeforeStep(int64_t step);
  void AfterStep();
  // Call this when weights have moved, and their grids are solved.
  void CorrectBiases();
  // Call this when the weights and their biases have been replaced.
  void Restart();

  // The tensors that it changes in place.
  void Expose(State& state) const;

 private:
  // A tensor that the optimizer moves, and its number among the step sizes.
  struct Moved {
    at::Tensor tensor;
    size_t sizes = 0;
  };

  struct Layer {
    size_t node = 0;
    // Whether the forward pass rounds its weights at every step.
    bool is_rounded = false;
    Moved weights;
    // The bias, or the batch norm's beta.
    Moved offset;
    // Undefined unless each channel's scale may be any number. It is kept for the step, too.
    Moved log_scale;
    at::Tensor log_scale_before;
    // [groups, depth, 1]
    at::Tensor mean_input;
    // [channels]: what the weights made of the mean input, when the offset was last corrected.
    at::Tensor shift;
  };

  explicit CenteredUpdates(Prepared& model) : model_(&model) {}

  void AddLayer(size_t index, const at::Tensor& mean_input, const at::Tensor& result_deviations);
  void SetRates(std::span<Trainable> trainables) const;
  template <typename Stage>
  void Run() const;

  const Node& NodeOf(const Layer& layer) const { return model_->graph().nodes[layer.node]; }

  Prepared* model_;
  std::vector<Layer> layers_;
  StepSizes sizes_;
  bool has_sizes_ = false;
};

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_CENTERED_UPDATES_H_
