#ifndef TARE_CALIB_PTQ_EQUALIZE_EQUALIZATION_H_
#define TARE_CALIB_PTQ_EQUALIZE_EQUALIZATION_H_

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "calib/model/prepared.h"
#include "calib/ptq/channel_statistics.h"
#include "calib/ptq/equalize/channel_groups.h"

namespace tare::equalize {

// Cross-layer equalization (Nagel et al., 2019), guided by data. A tensor has one grid, which is
// too coarse for its quiet channels if others are loud. So they are made alike, and the layers that
// read them make up for it.
class Equalizer {
 public:
  // The model has no grids yet, and must outlive this.
  static Result<Equalizer> Create(Prepared& model);

  // Those whose statistics it needs. None if the model has nothing to equalize.
  std::vector<ValueId> Values() const;

  // The model's graph, which computes the same in float; or nothing, if no tensor promises to gain
  // enough. With `is_judged`, less is enough.
  Result<std::optional<Graph>> Equalize(std::map<ValueId, ChannelStatistics> statistics,
                                        bool is_judged) const;

 private:
  Equalizer(Prepared& model, std::vector<ChannelGroup> groups)
      : model_(model), groups_(std::move(groups)) {}

  Prepared& model_;
  std::vector<ChannelGroup> groups_;
};

}  // namespace tare::equalize

#endif  // TARE_CALIB_PTQ_EQUALIZE_EQUALIZATION_H_
