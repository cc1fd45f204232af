// Public; include tare_host.h.
#ifndef TARE_CALIB_BASE_INTERFACE_WORKER_GROUP_H_
#define TARE_CALIB_BASE_INTERFACE_WORKER_GROUP_H_

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sdk/base/status.h"

namespace tare {

// One worker's part of every batch.
struct Shard {
  int64_t index = 0;
  int64_t count = 1;

  // Whole calls of the model, as evenly as can be. Only later workers may get none.
  template <typename T>
  std::span<T> Of(std::span<T> samples, int64_t per_call) const {
    const int64_t size = std::ssize(samples);
    const int64_t calls = (size + per_call - 1) / per_call;
    const auto start = [&](int64_t worker) {
      return std::min((worker * (calls / count) + std::min(worker, calls % count)) * per_call,
                      size);
    };
    return samples.subspan(start(index), start(index + 1) - start(index));
  }
};

// The processes that work on one job. Each holds the whole model, and all make the same
// calls in the same order. A call that cannot finish ends the job. This class is a group of one.
class WorkerGroup {
 public:
  virtual ~WorkerGroup() = default;

  static WorkerGroup& Solo() {
    static WorkerGroup solo;
    return solo;
  }

  virtual Shard shard() const { return {}; }
  // The same among the workers on this machine.
  virtual Shard local_shard() const { return {}; }
  bool is_solo() const { return shard().count == 1; }
  // It alone reports and writes.
  bool is_leader() const { return shard().index == 0; }

  // What each worker passed, in their order. The lengths may differ.
  virtual std::vector<std::vector<double>> Gather(const std::vector<double>& own) { return {own}; }
  // Replaces each element by its sum over the workers. For large arrays.
  virtual void AddUp(std::span<float> /*values*/) {}

  // Waits for the others, and ends the shared part of the job.
  virtual void Leave() {}
  // Ends every worker; after Leave, only this one. Call it on an error, since the others may wait.
  [[noreturn]] virtual void Abort(int exit_status) const { std::_Exit(exit_status); }

  // AddUp, for a few numbers.
  std::vector<double> Sum(const std::vector<double>& own) {
    std::vector<double> sums(own.size());
    for (const std::vector<double>& part : Gather(own)) {
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += part.at(i);
    }
    return sums;
  }
};

// Runs this program again as that many workers on this machine, passes Ctrl-C on to them, and
// returns their exit status. It is an error if one is killed.
Result<int> RunWorkers(int64_t count, std::span<const std::string> arguments);

// The group that RunWorkers or mpirun started this process in, or else a group of one. A worker
// that keeps the others waiting for longer than `patience` counts as dead. `on_loss` gets the
// reason why the others cannot be reached, and must call Abort.
Result<std::unique_ptr<WorkerGroup>> JoinWorkers(std::chrono::seconds patience,
                                                 std::function<void(const Status&)> on_loss);

}  // namespace tare

#endif  // TARE_CALIB_BASE_INTERFACE_WORKER_GROUP_H_
