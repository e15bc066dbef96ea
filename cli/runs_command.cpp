#include "cli/command.h"
#include "cli/session.h"
#include "report/runs_report.h"

namespace etinspect {
namespace {

Outcome run_runs(const Options& options, Session& session) {
  const Profile profile = session.read_profile(options.source());
  const Overview overview(profile, options.report);
  session.emit(runs_report(overview));
  return Outcome::kPassed;
}

}  // namespace

Command runs_command() {
  return {"runs",
          "DUMP...",
          "The latency of each inference",
          {record_options(), run_options(), clock_options(), output_options()},
          {{"inspect runs etdump.bin", "Warm-up, drift and outliers"},
           {"inspect runs etdump.bin --phase prefill=:1 --phase decode=1:", "An LLM's two phases apart"}},
          run_runs};
}

}  // namespace etinspect
