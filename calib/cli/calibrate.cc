#include "calib/cli/commands.h"
#include "calib/api/job.h"
#include "calib/cli/summary.h"

namespace tare::cli {

Result<Answer> Calibrate(const Options& options, WorkerGroup& workers) {
  TARE_ASSIGN_OR_RETURN(const auto job, Job::Open(options, workers));
  TARE_RETURN_IF_ERROR(job->Calibrate());
  workers.Leave();
  if (!workers.is_leader()) return Answer();
  TARE_ASSIGN_OR_RETURN(const Outcome outcome, job->Finish());
  return Present(outcome, job->report_file());
}

}  // namespace tare::cli
