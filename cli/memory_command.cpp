#include "cli/command.h"
#include "cli/session.h"
#include "report/memory_report.h"

namespace etinspect {
namespace {

Outcome run_memory(const Options& options, Session& session) {
  const Recording recording = session.read_recording(options.source());
  const std::vector<AllocatorUse> uses = analyze_memory(recording);
  session.emit(memory_report(recording, uses));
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
