#include "link/fit/health.h"

#include <fmt/format.h>

#include "base/text.h"

#include "base/diagnostic_kinds.h"
#include "ops/operators.h"

namespace etinspect {

std::string describe(const FailureSite& site) {
  if (!site.instruction) return {};
  const Location& location = site.location;
  std::string text = fmt::format(" at instruction {}", *site.instruction);
  if (location.backend || site.op) text += ": " + (location.backend ? *location.backend : short_op(*site.op));
  if (!location.module.value_or("").empty()) text += " in " + *location.module;
  if (const Frame* source = location.shown_source())
    text += fmt::format(" ({}:{})", after_last(after_last(source->file, "/"), "\\"), source->line);
  return text;
}

void diagnose(const Health& health, const Timings& timings, Diagnostics& diagnostics) {
  using State = FileFit::State;
  for (const FailedRun& run : health.failed_runs) {
    diagnostics.add(coded("incomplete-run"),
                    fmt::format("{}: run {} is incomplete: it failed{}, and is kept out of the latency",
                                timings.dumps[run.dump].name, run.number, describe(run.site)));
  }
  if (health.record.state == State::kMismatch)
    diagnostics.add(coded("record-mismatch"), health.record.complaint);
  if (health.record.state == State::kFitsSomeRuns)
    diagnostics.add(coded("partial-record"), health.record.complaint);
  if (health.program.state == State::kMismatch)
    diagnostics.add(coded("program-mismatch"), health.program.complaint);
}

}  // namespace etinspect
