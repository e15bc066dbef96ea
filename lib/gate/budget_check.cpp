#include "gate/budget_check.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "gate/attribution.h"
#include "gate/budget_names.h"
#include "profile/statistics.h"

namespace etinspect {
namespace {

double statistic(const Rule& rule, const std::vector<double>& values) {
  return rule.percentile ? percentile(values, *rule.percentile) : mean(values);
}

class Checker {
 public:
  Checker(const Profile& profile, Unit unit)
      : profile_(profile), groups_(group_inferences(profile)), scale_(scale_of(profile.timebase, unit)) {}

  void check(const Rule& rule, std::vector<RuleResult>& results) const {
    const std::vector<const Group*> groups = groups_for(rule);
    RuleResult result{.rule = &rule, .unit = scale_.unit, .limit = rule.limit.value};
    if (rule.limit.is_percentage) {
      result.unit.reset();
    } else if (rule.measure != Measure::kCounter) {
      result.limit = within(fmt::format("the limit '{}'", rule.limit_text),
                            [&] { return in_unit(rule.limit, profile_.timebase, scale_.unit); });
    }
    if (rule.measure == Measure::kCounter) return results.push_back(check_counter(result));
    if (rule.measure == Measure::kLoad) return results.push_back(check_load(result));
    require_known_subject(profile_, rule);
    for (const Group* group : groups) results.push_back(check_group(result, *group));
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

  static RuleResult judged(RuleResult result, double actual) {
    result.actual = actual;
    // A limit that went through a change of unit can be off in its last bit.
    const double slack = std::abs(result.limit) * 1e-12;
    result.passed = result.rule->is_maximum ? actual <= result.limit + slack : actual >= result.limit - slack;
    return result;
  }

  [[nodiscard]] RuleResult check_counter(RuleResult result) const {
    const Rule& rule = *result.rule;
    const std::vector<double> samples = counter_per_dump(*profile_.timings, rule.subject, true);
    result.unit = rule.limit.unit.value_or(Unit::kCount);
    if (is_time(*result.unit)) fail("a counter cannot be given in {}", name_of(*result.unit));

    return judged(result, mean(samples));
  }

  [[nodiscard]] RuleResult check_load(RuleResult result) const {
    const std::vector<double> loads = load_times(profile_);
    if (!loads.empty()) return judged(result, scale_(statistic(*result.rule, loads)));
    result.reason = "the dump holds no load";
    return result;
  }

  [[nodiscard]] RuleResult check_group(RuleResult result, const Group& group) const {
    const Rule& rule = *result.rule;
    result.method = group.method;
    result.phase = group.phase;
    if (rule.measure == Measure::kLatency)
      return judged(result, scale_(statistic(rule, group.latency.ticks)));
    const Attribution time = attribute(profile_, group, key_for(rule.measure), rule.subject);
    const auto judged_at = [&](double ticks) {
      return judged(result, result.unit ? scale_(ticks) : ticks / mean(group.latency.ticks));
    };
    RuleResult known = judged_at(time.ticks);
    const bool doubt_matters = judged_at(time.ticks + time.doubtful_ticks).passed != known.passed;
    // What is known can already be too much.
    if ((time.hidden_by.empty() && !doubt_matters) || (rule.is_maximum && known.passed == false))
      return known;
    result.reason = time.hidden_by.empty() ? kOuterModuleAdvice : time.hidden_by;
    return result;
  }

  const Profile& profile_;
  std::vector<Group> groups_;
  Scale scale_;
};

}  // namespace

Outcome BudgetCheck::outcome() const {
  Outcome outcome = failed_run ? Outcome::kFailed : Outcome::kPassed;
  for (const RuleResult& result : results) {
    if (result.passed != true)
      outcome = worse_of(outcome, result.passed ? Outcome::kFailed : Outcome::kUndecided);
  }
  return outcome;
}

BudgetCheck check_budget(const Profile& profile, const Budget& budget, Unit unit) {
  const auto counter_rules =
      static_cast<std::size_t>(std::ranges::count(budget, Measure::kCounter, &Rule::measure));
  require_measurable(profile, counter_rules < budget.size());
  BudgetCheck result{.warnings = profile.warnings, .failed_run = first_failed_run(profile)};
  if (counter_rules == 0) warn_about_times(profile, result.warnings);
  const Checker checker(profile, unit);
  for (const Rule& rule : budget) within(rule.place, [&] { checker.check(rule, result.results); });
  return result;
}

}  // namespace etinspect
