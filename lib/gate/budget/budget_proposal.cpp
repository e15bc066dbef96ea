#include "gate/budget/budget_proposal.h"

#include <algorithm>
#include <cmath>

#include "base/diagnostic_kinds.h"
#include "base/error.h"
#include "base/objections.h"
#include "base/statistics.h"
#include "gate/gate.h"
#include "gate/statistics/verdict.h"
#include "program/file_parts.h"
#include "program/footprint.h"
#include "program/program_totals.h"
#include "time/rollup.h"

namespace etinspect {
namespace {

/// Rounded up to three digits, in a unit that suits it.
std::string limit_text(double value, Unit unit) {
  for (const Unit larger : {Unit::kUs, Unit::kMs, Unit::kS}) {
    if (!is_time(unit) || value < 1000) break;
    value /= 1000;
    unit = larger;
  }
  if (unit == Unit::kBytes && value >= 10 * 1024) return fmt::format("{:.0f}KiB", std::ceil(value / 1024));
  if (!is_time(unit))
    return fmt::format("{:.0f}{}", std::ceil(value),
                       unit == Unit::kCycles  ? " cycles"
                       : unit == Unit::kBytes ? "B"
                                              : "");
  const double scale = value < 10 ? 100 : value < 100 ? 10 : 1;
  return fmt::format("{}{}", std::ceil(value * scale) / scale, name_of(unit));
}

Rule maximum(Measure measure, std::string subject, double value, Unit unit) {
  return {.measure = measure, .subject = std::move(subject), .limit_text = limit_text(value, unit)};
}

void add_program_rules(const Program& program, double headroom, Budget& budget) {
  const ProgramTotals totals = totals_of(program);
  const auto add_bytes_rule = [&](Measure measure, const char* subject, std::uint64_t bytes) {
    budget.push_back(maximum(measure, subject, static_cast<double>(bytes) * (1 + headroom), Unit::kBytes));
  };
  add_bytes_rule(Measure::kSize, "file", totals.file_bytes);
  add_bytes_rule(Measure::kSize, "total", total_bytes(program));
  // A rule on a lower bound could never pass.
  if (const Footprint footprint = footprint_of(program); footprint.unknown.empty())
    add_bytes_rule(Measure::kMemory, "heap", footprint.heap_bytes());
  for (const MethodTotals& method : totals.methods) {
    std::vector<Rule> rules = {maximum(Measure::kMemory, "planned",
                                       static_cast<double>(method.planned_bytes) * (1 + headroom),
                                       Unit::kBytes)};
    // Delegating more can add a partition, but never a kernel call.
    rules.push_back(
        maximum(Measure::kCount, "kernel_calls", static_cast<double>(method.kernel_calls), Unit::kCount));
    for (Rule& rule : rules) {
      if (totals.methods.size() > 1) rule.method = method.method->name;
      budget.push_back(std::move(rule));
    }
  }
}

void add_time_rules(const Profile& profile, double headroom, Budget& budget) {
  const std::vector<Track> counters = counter_tracks(*profile.timings);
  // With a counter to go by, a clock that stands still only costs the latency rule.
  objections_to(profile.diagnostics, counters.empty() ? gate_basis::kAllTimes : gate_basis::kCounters)
      .refuse_if_unusable();
  const std::vector<Group> groups = group_inferences(profile);
  const bool has_only_counters = profile.timings->runs.empty();
  if (groups.empty() && !has_only_counters)
    fail("{}: holds no complete inference to start a budget from", profile.timings->dumps.front().name);
  const Objections objections =
      objections_to(profile.diagnostics, has_only_counters ? gate_basis::kCounters : gate_basis::kAllTimes);
  if (!objections.undecided.empty())
    fail("a budget cannot start from this: {}", objections.undecided.front());
  for (const Track& counter : counters) {
    const std::string& name = *counter.measure.counter;
    if (const Backend* backend = backend_of_counter(name);
        backend != nullptr && name == backend->cycle_counter)
      budget.push_back(
          maximum(Measure::kCounter, name,
                  std::ranges::max(counter_track(*profile.timings, name, true).total.ticks) * (1 + headroom),
                  Unit::kCycles));
  }
  if (profile.diagnostics.has(coded("dead-clock"))) return;
  const Scale scale =
      scale_of(profile.timebase, profile.timebase.nanoseconds_per_tick() ? Unit::kNs : Unit::kCycles);
  for (const Group& group : groups) {
    // Processes differ, so the limit is set by the slowest.
    const double latency = std::ranges::max(group.latency().per_dump(median));
    Rule& rule =
        budget.emplace_back(maximum(Measure::kLatency, "p50", scale(latency) * (1 + headroom), scale.unit));
    if (groups.size() == 1) break;
    rule.method = group.method;
    rule.phase = group.phase;
    // A rule without a label would hold for the labelled inferences too.
    const auto is_covered = [&](const Group& other) {
      return &other != &group && (!group.method || group.method == other.method) &&
             (!group.phase || group.phase == other.phase);
    };
    if (std::ranges::any_of(groups, is_covered))
      fail("to write a budget, give every inference a --method or --phase, or none");
  }
}

}  // namespace

Budget propose_budget(const Profile* profile, const Program* program, double headroom) {
  Budget budget;
  if (program != nullptr) add_program_rules(*program, headroom, budget);
  if (profile != nullptr) add_time_rules(*profile, headroom, budget);
  return budget;
}

void diagnose_proposal(const Profile* profile, const Budget& budget, Diagnostics& diagnostics) {
  if (std::ranges::count(budget, Measure::kLatency, &Rule::measure) == 0 ||
      profile->timings->dumps.size() >= kEnoughDumps)
    return;
  diagnostics.add(coded("few-processes"),
                  "Processes differ, so unchanged code may break a latency limit that comes from so few "
                  "dumps; start from seven");
}

}  // namespace etinspect
