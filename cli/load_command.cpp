#include "cli/command.h"
#include "cli/session.h"
#include "report/load_report.h"

namespace etinspect {
namespace {

Outcome run_load(const Options& options, Session& session) {
  const Profile profile = session.read_profile(options.source());
  const Overview overview(profile, options.report);
  const std::vector<Load> loads = analyze_loads(profile);
  session.emit(load_report(overview, loads, options.report));
  return Outcome::kPassed;
}

}  // namespace

Command load_command() {
  return {"load",
          "DUMP...",
          "Where model loading time goes",
          {record_options(), run_options(), clock_options(), output_options()},
          {{"inspect load etdump.bin --etrecord rec.bin",
            "Each load, each backend's set-up, and the cost of the first inference"}},
          run_load};
}

}  // namespace etinspect
