#include "link/fit/health.h"

#include <fmt/format.h>

#include "base/text.h"
#include "load/etdump/timings_loader.h"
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

std::string describe(const FailedRun& run, const Timings& timings) {
  return fmt::format("{}: run {} is incomplete: it failed{}, and is kept out of the latency",
                     timings.dumps[run.dump].name, run.number, describe(run.site));
}

std::string describe_dead_clock(const Dump& dump) {
  return "every duration in " + dump.name +
         " is 0: the platform's clock stands still (implement et_pal_current_ticks)";
}

Warnings warnings_of_fits(const Health& health) {
  Warnings warnings;
  if (health.record.is_doubtful()) {
    warnings.add(
        health.record.state == FileFit::State::kMismatch ? warning::kRecordMismatch : warning::kPartialRecord,
        health.record.complaint);
  }
  if (health.program.is_doubtful()) warnings.add(warning::kProgramMismatch, health.program.complaint);
  return warnings;
}

Warnings warnings_from(const Health& health, const Timings& timings) {
  Warnings warnings;
  const auto about_each = [&](const Health::Dumps& dumps, std::string_view code, std::string_view remark) {
    for (const std::uint32_t dump : dumps)
      warnings.add(code, fmt::format("{} {}", timings.dumps[dump].name, remark));
  };
  if (!health.has_operator_events) {
    warnings.add(
        warning::kNoOperatorEvents,
        fmt::format("{} has no operator events: {}{}, and profile all events, not only methods",
                    timings.dumps.front().name,
                    health.has_execute_events ? "" : "it holds no inference. If one ran, ", kTracerAdvice));
  }
  about_each(health.backward_clocks, warning::kBackwardClock,
             "has events that end before they start; they count as 0");
  for (const std::uint32_t dump : health.dead_clocks)
    warnings.add(warning::kDeadClock, describe_dead_clock(timings.dumps[dump]));
  about_each(
      health.cut_sessions, warning::kCutLog,
      "is in a log with a session that ends before its dump; that session and its counters are left out");
  about_each(
      health.unitless_logs, warning::kCutLog,
      "ends before it says what a tick is, so ticks are read as ns; Arm's runner counts cycles, so pass "
      "--tick-unit cycles");
  about_each(health.stepped, warning::kSteppedRun,
             "ran instructions through Method::step, which marks no inference; they are in no latency, and "
             "--json lists them");
  for (const Dump& dump : timings.dumps) {
    if (dump.lost_runs == 0) continue;
    warnings.add(
        warning::kLostRuns,
        fmt::format("{} has a stretch overwritten with zeros, so {} had to be left out; copy it again",
                    dump.name, counted(dump.lost_runs, "run")));
  }
  for (const FailedRun& run : health.failed_runs)
    warnings.add(warning::kIncompleteRun, describe(run, timings));
  for (const std::vector<std::string>& methods : health.ambiguous_methods) {
    warnings.add(warning::kAmbiguousMethod,
                 fmt::format("methods {} fit the same runs; say which ran with --method NAME[=SLICE]",
                             join(methods, " and ")));
  }
  warnings.add_all(warnings_of_fits(health));
  about_each(health.mixed_methods, warning::kMixedMethods,
             "has inferences of another method or model than the first, and their figures are pooled; "
             "--etrecord or --method NAME=SLICE tells them apart");
  return warnings;
}

}  // namespace etinspect
