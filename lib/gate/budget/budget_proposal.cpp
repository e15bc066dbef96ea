#include "gate/budget/budget_proposal.h"

#include <algorithm>
#include <cmath>

#include "base/diagnostic_kinds.h"
#include "base/error.h"
#include "base/objections.h"
#include "base/statistics.h"
#include "gate/diff/processes.h"
#include "gate/gate.h"
#include "gate/statistics/verdict.h"
#include "program/file_parts.h"
#include "program/footprint.h"
#include "program/layers.h"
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

/// None for a count that leaves some MACs out, since such a rule could never pass.
std::vector<Rule> rules_on_macs(const Program& program, const MethodTotals& method, double headroom) {
  if (!method.cost.macs || method.repeats_macs || method.known_macs == 0) return {};
  const auto rule = [&](const char* subject, std::uint64_t macs) {
    return maximum(Measure::kCount, subject, static_cast<double>(macs) * (1 + headroom), Unit::kCount);
  };
  std::vector<Rule> rules = {rule("macs", method.known_macs)};
  // In a quantized model, this is what sees a layer that went back to floating point.
  if (const std::uint64_t in_float = layers_of(program, *method.method, nullptr).float_macs();
      in_float < method.known_macs)
    rules.push_back(rule("float_macs", in_float));
  return rules;
}

void add_program_rules(const Program& program, double headroom, Budget& budget) {
  const ProgramTotals totals = totals_of(program);
  const auto add_bytes_rule = [&](Measure measure, const char* subject, std::uint64_t bytes) {
    budget.push_back(maximum(measure, subject, static_cast<double>(bytes) * (1 + headroom), Unit::kBytes));
  };
  add_bytes_rule(Measure::kSize, "file", totals.file_bytes);
  add_bytes_rule(Measure::kSize, "total", total_bytes(program));
  // Propose a heap rule only if the whole heap is known. A maximum on a lower bound could never pass.
  if (const Footprint footprint = footprint_of(program); footprint.unknown.empty())
    add_bytes_rule(Measure::kMemory, "heap", footprint.heap_bytes());
  for (const MethodTotals& method : totals.methods) {
    std::vector<Rule> rules = {maximum(Measure::kMemory, "planned",
                                       static_cast<double>(method.planned_bytes) * (1 + headroom),
                                       Unit::kBytes)};
    // Limit the kernel calls and not the partitions, since delegating more operators can add a partition.
    rules.push_back(
        maximum(Measure::kCount, "kernel_calls", static_cast<double>(method.kernel_calls), Unit::kCount));
    append(rules, rules_on_macs(program, method, headroom));
    for (Rule& rule : rules) {
      if (totals.methods.size() > 1) rule.method = method.method->name;
      budget.push_back(std::move(rule));
    }
  }
}

/// The slowest process sets the limit, since unchanged code must pass in any. On a busy machine that would
/// allow several times the model's true time. The rule is then on the fastest run, or there is none.
std::optional<Rule> latency_rule(const Group& group, const Scale& scale, double headroom,
                                 Diagnostics& caveats) {
  constexpr double kMostDisturbed = 1.25;
  const std::vector<double> medians = group.latency().per_dump(median);
  const double undisturbed = std::min(median(medians), median(summed_layer_medians(group)));
  const auto rule = [&](const char* statistic, double ticks) {
    return maximum(Measure::kLatency, statistic, scale(ticks) * (1 + headroom), scale.unit);
  };
  const double slowest_median = std::ranges::max(medians);
  if (slowest_median <= kMostDisturbed * undisturbed) return rule("p50", slowest_median);
  const double slowest_minimum = std::ranges::max(
      group.latency().per_dump([](const std::vector<double>& runs) { return std::ranges::min(runs); }));
  const bool has_undisturbed_runs = slowest_minimum <= kMostDisturbed * undisturbed;
  caveats.add(coded("noisy-baseline"),
              fmt::format("The median of {} reached {} where about {} is undisturbed, so the budget {}",
                          group.title(), limit_text(scale(slowest_median), scale.unit),
                          limit_text(scale(undisturbed), scale.unit),
                          has_undisturbed_runs ? "limits its fastest run"
                                               : "does not limit its time; gate that with `inspect diff`"));
  return has_undisturbed_runs ? std::optional(rule("min", slowest_minimum)) : std::nullopt;
}

void add_time_rules(const Profile& profile, double headroom, BudgetProposal& proposal) {
  if (const std::optional<std::string> dump = dump_with_logged_values(profile))
    fail("{}: logged intermediate values, which inflates its times; start a budget without this dump", *dump);
  Budget& budget = proposal.budget;
  const std::vector<Track> counters = counter_tracks(*profile.timings);
  // If there are counters, a stopped clock is no error: the budget just gets no latency rule.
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
    std::optional<Rule> proposed = latency_rule(group, scale, headroom, proposal.caveats);
    if (!proposed) continue;
    Rule& rule = budget.emplace_back(std::move(*proposed));
    if (profile.timings->dumps.size() < kFewestProcesses)
      proposal.caveats.add(
          coded("few-processes"),
          "Processes differ, so unchanged code may break a latency limit that comes from so few "
          "dumps; start from seven");
    if (groups.size() == 1) break;
    rule.method = group.method;
    // A method that has only one phase may have none in another recording.
    if (!group.method || std::ranges::count(groups, group.method, &Group::method) > 1)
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

BudgetProposal propose_budget(const Profile* profile, const Program* program, double headroom) {
  BudgetProposal proposal;
  if (program != nullptr) add_program_rules(*program, headroom, proposal.budget);
  if (profile != nullptr) add_time_rules(*profile, headroom, proposal);
  if (proposal.budget.empty())
    fail(
        "these runs are too disturbed to set a limit on their time; add the .pte, whose figures have no "
        "noise, or "
        "record on a quieter machine");
  return proposal;
}

}  // namespace etinspect
