#include "calib/qat/read_ahead.h"

#include <memory>

namespace tare::qat {

ReadAhead::ReadAhead(const Prepared& model, Batches& batches, int64_t total_steps,
                     bool on_any_thread)
    : model_(model), batches_(batches), total_steps_(total_steps) {
  if (on_any_thread && !model.device().is_cpu()) thread_.emplace(model.device());
}

Result<TrainingBatch> ReadAhead::Take(int64_t step) {
  Result<TrainingBatch> batch = next_.valid() ? next_.get() : Read(step);
  if (!batch.ok() || model_.device().is_cpu() || step + 1 == total_steps_) return batch;
  if (!thread_) {
    next_ = std::async(std::launch::deferred, [this, step] { return Read(step + 1); });
    return batch;
  }
  const auto task = std::make_shared<std::packaged_task<Result<TrainingBatch>()>>([this, step] {
    Result<TrainingBatch> next = Read(step + 1);
    if (next.ok()) thread_->HandOver(next->calls);
    return next;
  });
  next_ = task->get_future();
  thread_->Run([task] { (*task)(); });
  return batch;
}

void ReadAhead::FinishNext() {
  if (next_.valid()) next_.wait();
}

Result<TrainingBatch> ReadAhead::Read(int64_t step) const {
  return ReadBatch(model_, batches_, step / batches_.count(), step % batches_.count());
}

}  // namespace tare::qat
