#include "link/fit/checks.h"

#include <algorithm>
#include <set>

#include "base/diagnostic_kinds.h"
#include "base/error.h"
#include "base/text.h"
#include "load/etdump/timings_loader.h"

namespace etinspect {

namespace {

void check_operator_events(Profile& profile, const std::vector<Calls>& calls) {
  const Timings& timings = *profile.timings;
  profile.health.has_operator_events =
      timings.events.size() == 0 || std::ranges::any_of(calls, &Calls::has_calls);
  if (profile.health.has_operator_events) return;
  const bool has_inference =
      calls.empty() || std::ranges::any_of(calls, [](const Calls& each) { return each.execute.has_value(); });
  profile.diagnostics.add(
      coded("no-operator-events"),
      fmt::format("{} has no operator events: {}{}, and profile all events, not only methods",
                  timings.dumps.front().name, has_inference ? "" : "it holds no inference. If one ran, ",
                  kTracerAdvice));
}

void check_clocks(Profile& profile, const std::vector<Calls>& calls) {
  const Timings& timings = *profile.timings;
  struct Clock {
    bool was_read = false;
    bool moves = false;
    bool steps_back = false;
  };
  std::vector<Clock> clocks(timings.dumps.size());
  for (const Run& run : timings.runs) {
    Clock& clock = clocks[run.dump];
    clock.steps_back |= run.clock_stepped_back;
    const Calls& ran = calls[run.layout];
    for (std::size_t i = 0; !clock.moves && i < ran.layout.columns.size(); ++i) {
      // Skips backend events, since a backend's clock may run while the runtime's stands still.
      if (ran.event(i).naming != Naming::kName) continue;
      clock.was_read = true;
      clock.moves = ran.layout.columns[i].ticks[run.row] > 0;
    }
  }
  for (std::size_t i = 0; i < clocks.size(); ++i) {
    const std::string& name = timings.dumps[i].name;
    if (clocks[i].steps_back)
      profile.diagnostics.add(coded("backward-clock"),
                              name + " has events that end before they start; they count as 0");
    if (clocks[i].was_read && !clocks[i].moves)
      profile.diagnostics.add(
          coded("dead-clock"),
          "every duration in " + name +
              " is 0: the platform's clock stands still (implement et_pal_current_ticks)");
  }
}

void check_completeness(const Dump& dump, bool tick_unit_given, Diagnostics& diagnostics) {
  if (dump.lost_session)
    diagnostics.add(coded("cut-log"), dump.name +
                                          " is in a log with a session that ends before its dump; that "
                                          "session and its counters are left out");
  if (dump.lost_runs > 0)
    diagnostics.add(
        coded("lost-runs"),
        fmt::format("{} has a stretch overwritten with zeros, so {} had to be left out; copy it again",
                    dump.name, counted(dump.lost_runs, "run")));
  if (dump.bytes.size() == 0)
    return diagnostics.add(coded("counters-only"),
                           dump.name + " has counters but no dump, so its times are unknown");
  if (tick_unit_given) return;
  if (dump.lost_tick_unit)
    diagnostics.add(coded("cut-log"), dump.name +
                                          " ends before it says what a tick is, so ticks are read as ns; "
                                          "Arm's runner counts cycles, so pass --tick-unit cycles");
  if (dump.is_from_log && !dump.tick_unit)
    diagnostics.add(coded("unknown-tick"), dump.name + " does not say what a tick is; pass --tick-unit");
}

}  // namespace

void check_dumps(Profile& profile, const std::vector<Calls>& calls, bool tick_unit_given) {
  check_operator_events(profile, calls);
  check_clocks(profile, calls);
  for (const Dump& dump : profile.timings->dumps)
    check_completeness(dump, tick_unit_given, profile.diagnostics);
}

void check_pooled_methods(Profile& profile) {
  const auto is_pooled = [](const Block& block) {
    return block.kind == BlockKind::kInference && !block.method && !block.phase;
  };
  if (profile.diagnostics.has(coded("ambiguous-method")) && std::ranges::any_of(profile.blocks, is_pooled))
    profile.diagnostics.add(coded("pooled-methods"),
                            "the runs of several methods cannot be told apart; say which ran with --method");
}

void check_backend_names(const Profile& profile, const BackendUnits& units) {
  if (units.empty()) return;
  const std::set<std::string> seen = profile.backends();
  for (const auto& [name, unit] : units) {
    if (seen.contains(name)) continue;
    fail("--backend-unit: no backend '{}' is known to have run{}", name,
         seen.empty() ? "; an unknown backend gets its name from --etrecord"
                      : ", only " + join({seen.begin(), seen.end()}, ", "));
  }
}

}  // namespace etinspect
