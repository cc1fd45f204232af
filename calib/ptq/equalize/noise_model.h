#ifndef TARE_CALIB_PTQ_EQUALIZE_NOISE_MODEL_H_
#define TARE_CALIB_PTQ_EQUALIZE_NOISE_MODEL_H_

#include <ATen/core/Tensor.h>

#include <map>
#include <set>
#include <vector>

#include "calib/ptq/channel_statistics.h"
#include "calib/ptq/equalize/channel_groups.h"

namespace tare::equalize {

// Each channel x becomes (x - offset) / factor. Both are float64.
struct Rescaling {
  at::Tensor factors;
  at::Tensor offsets;
};

// A layer's weights as [groups, outputs of a group, taps, inputs of a group].
at::Tensor ByInputChannel(const Node& layer, const at::Tensor& weights);

// Of each of a layer's outputs before its bounds, if its inputs were independent.
at::Tensor OutputVariances(const Node& layer, const at::Tensor& weights,
                           const at::Tensor& input_variances);

// Estimates how much of the variance of a group's readers' results is rounding noise: from the
// grids of the group's tensors, and from those of the weights before and after.
class NoiseModel {
 public:
  // `one_scale` has the weights without a scale for each channel.
  NoiseModel(const Graph& graph, const ChannelGroup& group,
             const std::map<ValueId, ChannelStatistics>& statistics,
             const std::set<ValueId>& one_scale);

  // Whether one has weights of fewer than 8 bits.
  bool has_narrow_reader() const;
  // The first changes nothing. With `for_weights`, some make the readers' columns alike.
  std::vector<Rescaling> Candidates(bool for_weights) const;
  double NoiseOf(const Rescaling& rescaling) const;

 private:
  struct Activation {
    ChannelStatistics seen;
    double steps;
  };
  // These two have folded weights.
  struct Writer {
    at::Tensor largest;
    at::Tensor mean_squares;
    double steps;
    bool has_one_scale;
  };
  struct Reader {
    // [groups, outputs of a group, inputs of a group]
    at::Tensor largest;
    // [groups, 1, inputs of a group], times the number of taps.
    at::Tensor input_variances;
    // [groups, outputs of a group]
    at::Tensor output_variances;
    double steps;
    bool has_one_scale;
  };

  at::Tensor Reach(const at::Tensor& offsets) const;
  at::Tensor Peaks() const;
  at::Tensor Allowed(const at::Tensor& factors) const;

  bool takes_offsets_;
  std::vector<Activation> activations_;
  std::vector<Writer> writers_;
  std::vector<Reader> readers_;
  // The rest have an entry for each channel. What it gives to the variance of the readers' results:
  at::Tensor shares_;
  // Below this factor, it would reach a writer's upper bound. Undefined without one.
  at::Tensor least_factors_;
};

}  // namespace tare::equalize

#endif  // TARE_CALIB_PTQ_EQUALIZE_NOISE_MODEL_H_
