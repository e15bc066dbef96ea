#include "gate/budget_check.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "gate/attribution.h"
#include "profile/statistics.h"

namespace etinspect {
namespace {

By key_for(Measure measure) {
  return measure == Measure::kModule ? By::kModule : measure == Measure::kOp ? By::kOp : By::kBackend;
}

double statistic(const Rule& rule, const std::vector<double>& values) {
  return rule.percentile ? percentile(values, *rule.percentile) : mean(values);
}

void require_symbol(const Profile& profile, const Rule& rule) {
  if (!profile.record) fail("a rule about a {} needs --etrecord", name_of(rule.measure));
  std::set<std::string> known;
  bool lacks_modules = false;
  for (const Method& method : profile.record->methods) {
    lacks_modules |=
        rule.measure == Measure::kModule && std::ranges::any_of(method.graph.nodes, &Node::module_is_outer);
    for (const Node& node : method.graph.nodes) {
      if (belongs_to(node, key_for(rule.measure), rule.subject)) return;
      if (rule.measure == Measure::kOp) known.insert(node.op);
    }
    for (const auto& [module, class_name] : method.graph.module_classes) {
      if (rule.measure == Measure::kModule) known.insert(module);
      if (rule.measure == Measure::kModule) known.emplace(parent_module(module));
    }
  }
  fail("{} has no {} '{}'{}", profile.record->name, name_of(rule.measure), rule.subject,
       lacks_modules ? fmt::format("; {}", kOuterModuleAdvice)
                     : suggestion(rule.subject, {known.begin(), known.end()}));
}

/// An unused backend takes no time, so a misspelt one would pass any maximum.
void refuse_misspelt_backend(const Profile& profile, const std::string& name) {
  if (find_backend(name, {}) != nullptr || name == kNotDelegatedKey || name == kRuntimeKey) return;
  std::set<std::string> used = profile.backends();
  if (used.contains(name)) return;
  const auto stem = [](const std::string& id) { return lower(before(id, "Backend")); };
  for (const std::string& each : used) {
    if (!suggestion(stem(name), {stem(each)}).empty() && stem(name).size() > 3)
      fail("no backend '{}' ran; did you mean '{}'?", name, each);
  }
  // A backend's id is the name of its class.
  if (contains(name, "Backend")) return;
  used.emplace(kNotDelegatedKey);
  fail("'{}' is not the id of a backend; this recording has '{}'", name,
       join({used.begin(), used.end()}, "', '"));
}

class Checker {
 public:
  Checker(const Profile& profile, Unit unit)
      : profile_(profile), groups_(group_inferences(profile)), scale_(scale_of(profile.timebase, unit)) {}

  void check(const Rule& rule, std::vector<Finding>& findings) const {
    const std::vector<const Group*> groups = groups_for(rule);
    Finding finding{.rule = &rule, .unit = scale_.unit, .limit = rule.limit.value};
    if (rule.limit.is_percentage) {
      finding.unit.reset();
    } else if (rule.measure != Measure::kCounter) {
      finding.limit = within(fmt::format("the limit '{}'", rule.limit_text),
                             [&] { return in_unit(rule.limit, profile_.timebase, scale_.unit); });
    }
    if (rule.measure == Measure::kCounter) return findings.push_back(check_counter(finding));
    if (rule.measure == Measure::kLoad) return findings.push_back(check_load(finding));
    if (rule.measure == Measure::kBackend) refuse_misspelt_backend(profile_, rule.subject);
    if (rule.measure == Measure::kModule || rule.measure == Measure::kOp) require_symbol(profile_, rule);
    for (const Group* group : groups) findings.push_back(check_group(finding, *group));
    if (groups.empty()) {
      finding.reason = "no inference ran to its end";
      findings.push_back(finding);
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
           Group{rule.method, rule.phase}.title(), join(titles, ", "));
    }
    return groups;
  }

  static Finding judged(Finding finding, double actual) {
    finding.actual = actual;
    // A limit that went through a change of unit can be off in its last bit.
    const double slack = std::abs(finding.limit) * 1e-12;
    finding.passed =
        finding.rule->is_maximum ? actual <= finding.limit + slack : actual >= finding.limit - slack;
    return finding;
  }

  [[nodiscard]] Finding check_counter(Finding finding) const {
    const Rule& rule = *finding.rule;
    const auto counters = counter_samples(*profile_.timings);
    std::vector<std::string> known;
    known.reserve(counters.size());
    for (const auto& [name, samples] : counters) known.push_back(name);
    for (const Dump& dump : profile_.timings->dumps) {
      if (dump.counters.contains(rule.subject)) continue;
      fail("{} has no counter '{}'{}", dump.name, rule.subject,
           known.empty()                     ? "; counters come from a console log"
           : counters.contains(rule.subject) ? ", though other dumps do"
                                             : suggestion(rule.subject, known));
    }
    finding.unit = rule.limit.unit.value_or(Unit::kCount);
    if (is_time(*finding.unit)) fail("a counter cannot be given in {}", name_of(*finding.unit));
    require_running_counter(*profile_.timings, rule.subject);
    return judged(finding, mean(counters.at(rule.subject)));
  }

  [[nodiscard]] Finding check_load(Finding finding) const {
    const std::vector<double> loads = load_times(profile_);
    if (!loads.empty()) return judged(finding, scale_(statistic(*finding.rule, loads)));
    finding.reason = "the dump holds no load";
    return finding;
  }

  [[nodiscard]] Finding check_group(Finding finding, const Group& group) const {
    const Rule& rule = *finding.rule;
    finding.method = group.method;
    finding.phase = group.phase;
    if (rule.measure == Measure::kLatency) return judged(finding, scale_(statistic(rule, group.latencies)));
    const Attribution time = attribute(profile_, group, key_for(rule.measure), rule.subject);
    const auto judged_at = [&](double ticks) {
      return judged(finding, finding.unit ? scale_(ticks) : ticks / mean(group.latencies));
    };
    Finding known = judged_at(time.ticks);
    const bool doubt_matters = judged_at(time.ticks + time.doubtful_ticks).passed != known.passed;
    // What is known can already be too much.
    if ((time.hidden_by.empty() && !doubt_matters) || (rule.is_maximum && known.passed == false))
      return known;
    finding.reason = time.hidden_by.empty() ? kOuterModuleAdvice : time.hidden_by;
    return finding;
  }

  const Profile& profile_;
  std::vector<Group> groups_;
  Scale scale_;
};

/// Rounded up to three digits, in a unit that suits it.
std::string limit_text(double value, Unit unit) {
  for (const Unit larger : {Unit::kUs, Unit::kMs, Unit::kS}) {
    if (!is_time(unit) || value < 1000) break;
    value /= 1000;
    unit = larger;
  }
  if (!is_time(unit))
    return fmt::format("{:.0f}{}", std::ceil(value), unit == Unit::kCycles ? " cycles" : "");
  const double scale = value < 10 ? 100 : value < 100 ? 10 : 1;
  return fmt::format("{}{}", std::ceil(value * scale) / scale, name_of(unit));
}

}  // namespace

Outcome BudgetCheck::outcome() const {
  Outcome outcome = has_failed_run(warnings) ? Outcome::kFailed : Outcome::kPassed;
  for (const Finding& finding : findings) {
    if (finding.passed != true)
      outcome = worse_of(outcome, finding.passed ? Outcome::kFailed : Outcome::kUndecided);
  }
  return outcome;
}

BudgetCheck check_budget(const Profile& profile, const Budget& budget, Unit unit) {
  const auto counter_rules =
      static_cast<std::size_t>(std::ranges::count(budget, Measure::kCounter, &Rule::measure));
  require_measurable(profile, counter_rules < budget.size());
  BudgetCheck result{.warnings = profile.warnings};
  if (counter_rules == 0) warn_about_times(profile, result.warnings);
  const Checker checker(profile, unit);
  for (const Rule& rule : budget) within(rule.place, [&] { checker.check(rule, result.findings); });
  return result;
}

Budget propose_budget(const Profile& profile, double headroom) {
  const auto counters = counter_samples(*profile.timings);
  require_measurable(profile, counters.empty());
  const std::vector<Group> groups = group_inferences(profile);
  if (groups.empty())
    fail("{}: holds no complete inference to start a budget from", profile.timings->dumps.front().name);
  const Scale scale =
      scale_of(profile.timebase, profile.timebase.nanoseconds_per_tick() ? Unit::kNs : Unit::kCycles);
  Budget budget;
  const auto add_maximum = [&](Measure measure, std::string subject, double value, Unit unit) {
    budget.push_back({.measure = measure,
                      .subject = std::move(subject),
                      .limit_text = limit_text(value * (1 + headroom), unit)});
  };
  for (const auto& [name, samples] : counters) {
    if (!contains(name, "cycle_cntr")) continue;
    require_running_counter(*profile.timings, name);
    add_maximum(Measure::kCounter, name, mean(samples), Unit::kCycles);
  }
  if (profile.warnings.find(warning::kDeadClock) != nullptr) return budget;
  for (const Group& group : groups) {
    const std::size_t first = budget.size();
    add_maximum(Measure::kLatency, "p50", scale(median(group.latencies)), scale.unit);
    add_maximum(Measure::kLatency, "p90", scale(percentile(group.latencies, 0.9)), scale.unit);
    for (const Bucket& backend : roll_up(group, {By::kBackend})) {
      const double percent = std::floor(100 * backend.self / mean(group.latencies) / (1 + headroom));
      if (!backend.is_symbol || !(percent >= 1)) continue;
      budget.push_back({.measure = Measure::kBackend,
                        .subject = backend.key,
                        .is_maximum = false,
                        .limit_text = fmt::format("{}%", percent)});
    }
    for (std::size_t i = first; i < budget.size() && groups.size() > 1; ++i) {
      budget[i].method = group.method;
      budget[i].phase = group.phase;
    }
    // A rule without a label would hold for the labelled inferences too.
    const auto is_covered = [&](const Group& other) {
      return &other != &group && (!group.method || group.method == other.method) &&
             (!group.phase || group.phase == other.phase);
    };
    if (std::ranges::any_of(groups, is_covered))
      fail("to write a budget, give every inference a --method or --phase, or none");
  }
  if (const std::vector<double> loads = load_times(profile); !loads.empty()) {
    add_maximum(Measure::kLoad, "max", scale(percentile(loads, 1)), scale.unit);
  }
  return budget;
}

}  // namespace etinspect
