#include "gate/budget/budget_check.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/diagnostic_kinds.h"
#include "base/error.h"
#include "base/statistics.h"
#include "base/text.h"
#include "gate/budget/budget_names.h"
#include "gate/budget/share_check.h"
#include "program/file_parts.h"
#include "program/footprint.h"
#include "program/layers.h"
#include "program/program_totals.h"
#include "time/tokens.h"

namespace etinspect {
namespace {

/// A few runs can show that the tail is too slow, but not that it is fast enough.
RuleResult unless_too_few_runs(RuleResult result, std::size_t runs) {
  constexpr std::size_t kFewestRunsForATail = 5;
  const double percentile = result.rule->percentile.value_or(0);
  const bool is_tail = percentile > 0.5 && percentile < 1;
  if (!is_tail || runs >= kFewestRunsForATail || result.passed != true) return result;
  result.passed.reset();
  result.reason = fmt::format(
      "a percentile above the median takes at least {} runs, and there {}; record more, or use p50 or max",
      kFewestRunsForATail, runs == 1 ? "is 1" : fmt::format("are {}", runs));
  return result;
}

/// Checks the rules that need a dump.
class TimeChecker {
 public:
  TimeChecker(const Profile& profile, Unit unit)
      : profile_(profile), groups_(group_inferences(profile)), scale_(scale_of(profile.timebase, unit)) {}

  void check(const Rule& rule, std::vector<RuleResult>& results) const {
    if (rule.measure == Measure::kTokens) return check_tokens(rule, results);
    const std::vector<const Group*> groups = groups_for(rule);
    RuleResult result{.rule = &rule, .unit = scale_.unit, .limit = rule.limit.value};
    if (rule.limit.is_percentage) {
      result.unit.reset();
    } else if (rule.measure != Measure::kCounter && (!has_share(rule.measure) || groups.empty())) {
      result.limit = within(fmt::format("the limit '{}'", rule.limit_text),
                            [&] { return in_unit(rule.limit, profile_.timebase, scale_.unit); });
    }
    if (rule.measure == Measure::kCounter) return results.push_back(check_counter(result));
    if (result.unit && profile_.diagnostics.has(coded("unknown-tick"))) {
      // The tick's unit is unknown, so the rule can neither pass nor fail.
      if (has_share(rule.measure) && !groups.empty()) result.unit = rule.limit.unit.value_or(scale_.unit);
      result.reason = "the log does not say what a tick is";
      return results.push_back(result);
    }
    if (rule.measure == Measure::kLoad) return results.push_back(check_load(result));
    require_known_subject(profile_, rule);
    bool has_run = rule.measure != Measure::kModule && rule.measure != Measure::kOp;
    for (const Group* group : groups) {
      result.method = group->method;
      result.phase = group->phase;
      RuleResult measured = rule.measure == Measure::kLatency
                                ? result.judged(scale_(statistic(rule, group->latency().ticks)))
                                : check_share(rule, profile_, *group, scale_.unit, has_run);
      results.push_back(unless_too_few_runs(std::move(measured), group->runs.size()));
    }
    // A module or an op that never ran was not measured. Only a limit of 0 asks that it never runs.
    if (!has_run && rule.is_maximum && rule.limit.value > 0) {
      for (RuleResult& each : std::span(results).last(groups.size())) {
        each.actual.reset();
        each.passed.reset();
        each.reason = "it ran in none of the selected inferences";
      }
    }
    if (groups.empty()) {
      result.reason = "no inference ran to its end";
      results.push_back(result);
    }
  }

 private:
  [[nodiscard]] std::vector<const Group*> groups_for(const Rule& rule) const {
    std::vector<const Group*> groups;
    std::vector<std::string> titles;
    for (const Group& group : groups_) {
      titles.push_back(group.title());
      if ((!rule.method || rule.method == group.method) && (!rule.phase || rule.phase == group.phase))
        groups.push_back(&group);
    }
    if (groups.empty() && !groups_.empty()) {
      fail("no inference ran as '{}', only as {}; see --method and --phase",
           title_of(rule.method, rule.phase), join(titles, ", "));
    }
    return groups;
  }

  void check_tokens(const Rule& rule, std::vector<RuleResult>& results) const {
    if (!profile_.timebase.nanoseconds_per_tick())
      fail("tokens a second need ticks that are a time; see --frequency");
    const std::size_t earlier = results.size();
    const TokenAnalysis analysis = analyze_tokens(profile_, groups_);
    for (const PhaseRate& phase : analysis.phases) {
      if (phase.group->phase != rule.subject || (rule.method && rule.method != phase.group->method)) continue;
      const RuleResult result{&rule, phase.group->method, phase.group->phase, Unit::kCount, rule.limit.value};
      const std::optional<double> rate = phase.tokens_per_second(profile_.timebase);
      results.push_back(rate ? result.judged(*rate) : result);
      if (!rate) results.back().reason = phase.tokens ? "its runs took no time" : analysis.why_uncounted;
    }
    if (results.size() == earlier)
      results.push_back(
          {.rule = &rule,
           .unit = Unit::kCount,
           .limit = rule.limit.value,
           .reason = fmt::format("no {} is known to have run; add the .pte, or --phase auto", rule.subject)});
  }

  [[nodiscard]] RuleResult check_counter(RuleResult result) const {
    const Rule& rule = *result.rule;
    const Track counter = counter_track(*profile_.timings, rule.subject, true);
    const Unit counted_in = *counter.measure.unit;
    result.unit = rule.limit.unit.value_or(Unit::kCount);
    // Only a backend's own counters have a known unit. Any other may count cycles or bytes.
    if (is_time(*result.unit) ||
        (counted_in != Unit::kCount && rule.limit.unit.value_or(counted_in) != counted_in))
      fail("the counter {} cannot be given in {}", rule.subject, name_of(*result.unit));
    // The limit holds for every session of every log, so the worst one is judged.
    const auto [least, most] = std::ranges::minmax(counter.total.ticks);
    return result.judged(rule.is_maximum ? most : least);
  }

  [[nodiscard]] RuleResult check_load(RuleResult result) const {
    const std::vector<double> loads = load_times(profile_);
    result.method = result.rule->method;
    if (loads.empty()) {
      result.reason = "the dump holds no load";
    } else if (result.method && !are_all_loads_of(*result.method)) {
      result.reason = "a dump does not say which method each load was for; record that method alone";
    } else {
      return unless_too_few_runs(result.judged(scale_(statistic(*result.rule, loads))), loads.size());
    }
    return result;
  }

  /// True if each dump holds one load, and only `method` ran.
  [[nodiscard]] bool are_all_loads_of(const std::string& method) const {
    std::set<std::uint32_t> dumps;
    for (const SelectedRun& load : profile_.with_loads().runs_of(BlockKind::kLoad)) {
      if (!dumps.insert(load.run->dump).second) return false;
    }
    return !groups_.empty() &&
           std::ranges::all_of(groups_, [&](const Group& group) { return group.method == method; });
  }

  const Profile& profile_;
  std::vector<Group> groups_;
  Scale scale_;
};

RuleResult check_macs(RuleResult result, const Program& program, const MethodTotals& method) {
  const auto macs = static_cast<double>(result.rule->subject == "macs"
                                            ? method.known_macs
                                            : layers_of(program, *method.method, nullptr).float_macs());
  // An incomplete count is a lower bound: it can show that there are too many MACs, but not few enough.
  const bool is_complete = method.cost.macs && !method.repeats_macs;
  if (is_complete || result.admits(macs) != result.rule->is_maximum) return result.judged(macs);
  result.reason = method.cost.macs ? "some are in a loop, whose iterations are not counted"
                                   : "the MACs of a delegate or a custom operator are unknown";
  return result;
}

/// Checks the heap of the whole program. If the rule names a method, checks it with only that one loaded.
RuleResult check_heap(RuleResult result, const Program& program) {
  result.method = result.rule->method;
  const ProgramMethod* only = result.method ? program.find(*result.method) : nullptr;
  if (result.method && only == nullptr) fail("{} has no method '{}'", program.name, *result.method);
  const Footprint footprint = only != nullptr ? footprint_of(program, {&only, 1}) : footprint_of(program);
  const auto heap = static_cast<double>(footprint.heap_bytes());
  // A lower bound can show that the heap is too large, but not that it is small enough.
  if (footprint.unknown.empty() || result.admits(heap) != result.rule->is_maximum) return result.judged(heap);
  result.reason = fmt::format("what {} allocates for itself is unknown", join(footprint.unknown, " or "));
  return result;
}

/// Checks the rules that need no run. A budget can have rules for each of thousands of methods, so the totals
/// are worked out once and found by name.
class ProgramChecker {
 public:
  explicit ProgramChecker(const Program& program) : program_(program), totals_(totals_of(program)) {
    for (const MethodTotals& method : totals_.methods) by_name_.emplace(method.method->name, &method);
  }

  void check(const Rule& rule, std::vector<RuleResult>& results) const {
    RuleResult result{.rule = &rule,
                      .unit = rule.measure == Measure::kCount ? Unit::kCount : Unit::kBytes,
                      .limit = rule.limit.value};
    if (rule.measure == Measure::kSize) {
      const std::uint64_t bytes = rule.subject == "total" ? total_bytes(program_) : totals_.file_bytes;
      return results.push_back(result.judged(static_cast<double>(bytes)));
    }
    if (rule.subject == "heap") return results.push_back(check_heap(result, program_));
    for (const MethodTotals* method : methods_for(rule)) {
      result.method = method->method->name;
      if (rule.subject == "macs" || rule.subject == "float_macs") {
        results.push_back(check_macs(result, program_, *method));
        continue;
      }
      const std::uint64_t value = rule.measure == Measure::kMemory ? method->planned_bytes
                                  : rule.subject == "partitions"   ? method->partitions
                                                                   : method->kernel_calls;
      results.push_back(result.judged(static_cast<double>(value)));
    }
  }

 private:
  [[nodiscard]] std::vector<const MethodTotals*> methods_for(const Rule& rule) const {
    if (!rule.method && !totals_.methods.empty()) return pointers_to(totals_.methods);
    if (rule.method && by_name_.contains(*rule.method)) return {by_name_.at(*rule.method)};
    const auto names = mapped(totals_.methods, [](const MethodTotals& each) { return each.method->name; });
    fail("{} has no method {}with instructions{}", program_.name,
         rule.method ? "'" + *rule.method + "' " : "", names.empty() ? "" : "; it has " + join(names, ", "));
  }

  const Program& program_;
  ProgramTotals totals_;
  std::map<std::string_view, const MethodTotals*> by_name_;
};

/// What the budget's rules rely on. That decides which of the profile's diagnostics keep it from passing.
GateBasis basis_of(const Budget& budget) {
  using namespace gate_basis;
  GateBasis basis = kMatchingFiles;
  for (const Rule& rule : budget) {
    if (is_static(rule.measure)) continue;
    basis |= rule.measure == Measure::kCounter ? kInferences : kRunningClock;
    if (rule.measure == Measure::kCounter || rule.measure == Measure::kLoad) continue;
    basis |= kInferences | kTimes;
    if (rule.measure == Measure::kTokens || rule.method || rule.phase) continue;
    basis |= kEveryMethod;
    if (rule.measure == Measure::kLatency) basis |= kEveryPhase;
  }
  return basis;
}

}  // namespace

bool RuleResult::admits(double value) const {
  // Allow for rounding, since the limit may have been converted from another unit.
  const double slack = std::abs(limit) * 1e-12;
  return rule->is_maximum ? value <= limit + slack : value >= limit - slack;
}

RuleResult RuleResult::judged(double value) const {
  RuleResult result = *this;
  result.actual = value;
  result.passed = admits(value);
  return result;
}

Outcome BudgetCheck::outcome() const {
  Outcome outcome = objections.applied_to(Outcome::kPassed);
  for (const RuleResult& result : results) {
    if (result.passed != true)
      outcome = worse_of(outcome, result.passed ? Outcome::kFailed : Outcome::kUndecided);
  }
  return outcome;
}

BudgetCheck check_budget(const Profile* profile, const Program* program, const Budget& budget,
                         std::optional<Unit> unit) {
  const auto any_rule = [&](auto test) { return std::ranges::any_of(budget, test); };

  BudgetCheck result;
  std::optional<TimeChecker> checker;
  std::optional<ProgramChecker> program_checker;
  if (program != nullptr && any_rule([](const Rule& rule) { return is_static(rule.measure); }))
    program_checker.emplace(*program);
  if (profile != nullptr) {
    result = {.diagnostics = profile->diagnostics,
              .objections = objections_to(profile->diagnostics, basis_of(budget))};
    result.objections.refuse_if_unusable();
    if (!any_rule([](const Rule& rule) { return rule.measure == Measure::kCounter; }))
      warn_about_times(*profile, result.diagnostics);
    checker.emplace(*profile, profile->timebase.output_unit(unit));
  }
  for (const Rule& rule : budget) {
    within(rule.place, [&] {
      if (is_static(rule.measure) ? program == nullptr : !checker)
        fail("a {} rule needs {}", name_of(rule.measure),
             is_static(rule.measure) ? "the program; add --pte" : "a dump");
      is_static(rule.measure) ? program_checker->check(rule, result.results)
                              : checker->check(rule, result.results);
    });
  }
  return result;
}

}  // namespace etinspect
