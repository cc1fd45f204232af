#ifndef TARE_CALIB_BASE_WORKERS_MPI_GROUP_H_
#define TARE_CALIB_BASE_WORKERS_MPI_GROUP_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "calib/base/workers/mpi_library.h"
#include "calib/base/interface/worker_group.h"

namespace tare {

// The processes that one mpirun started.
class MpiGroup : public WorkerGroup {
 public:
  // Gets the reason why the others cannot be reached, and must end the process.
  using LossHandler = std::function<void(const Status&)>;

  // A worker that keeps the others waiting for longer than `patience` counts as dead.
  static Result<std::unique_ptr<MpiGroup>> Join(std::chrono::seconds patience, LossHandler on_loss);

  Shard shard() const override { return shard_; }
  std::vector<std::vector<double>> Gather(const std::vector<double>& own) override;
  void AddUp(std::span<float> values) override;
  void Leave() override;

  // Ends every worker; after Leave, only this one.
  [[noreturn]] void Abort(int exit_status) const;

 private:
  MpiGroup(const MpiLibrary& mpi, std::chrono::seconds patience, LossHandler on_loss);

  // `started` is what the call that made the request returned.
  void Await(int started, MPI_Request& request) const;

  MpiLibrary mpi_;
  std::chrono::seconds patience_;
  LossHandler on_loss_;
  Shard shard_;
  bool has_left_ = false;
};

}  // namespace tare

#endif  // TARE_CALIB_BASE_WORKERS_MPI_GROUP_H_
