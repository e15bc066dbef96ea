#include "cli/command.h"
#include "cli/session.h"
#include "report/memory_report.h"

namespace etinspect {
namespace {

Outcome run_memory(const Options& options, Session& session) {
  const Profile profile = session.read_profile(options.source());
  const std::vector<AllocatorUse> uses = analyze_memory(profile);
  session.emit(memory_report(profile, uses));
  return Outcome::kPassed;
}

}  // namespace

Command memory_command() {
  return {"memory",
          "DUMP...",
          "The allocations that the application tracked",
          {record_options(), run_options(), clock_options(), output_options()},
          {{"inspect memory etdump.bin", "Counts and sizes for each allocator"}},
          run_memory};
}

}  // namespace etinspect
