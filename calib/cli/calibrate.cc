#include "calib/cli/commands.h"
#include "calib/cli/job.h"
#include "calib/cli/summary.h"

namespace tare::cli {

Result<Answer> Calibrate(const Options& options) {
  TARE_ASSIGN_OR_RETURN(const auto job, Job::Open(options));
  TARE_RETURN_IF_ERROR(job->Calibrate());
  TARE_ASSIGN_OR_RETURN(const Outcome outcome, job->Finish());
  return Present(outcome);
}

}  // namespace tare::cli
