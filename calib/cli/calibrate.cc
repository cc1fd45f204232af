#include "calib/cli/commands.h"
#include "calib/cli/job.h"
#include "calib/cli/summary.h"

namespace tare::cli {

Result<Answer> Calibrate(const Options& options, Team& team) {
  TARE_ASSIGN_OR_RETURN(const auto job, Job::Open(options, team));
  TARE_RETURN_IF_ERROR(job->Calibrate());
  team.Leave();
  if (!team.is_leader()) return Answer();
  TARE_ASSIGN_OR_RETURN(const Outcome outcome, job->Finish());
  return Present(outcome, job->report_file());
}

}  // namespace tare::cli
