// Turns the results of a diff's t-tests into a verdict. The first rule that applies decides:
//
// 1. Slower, if a test estimates a slowdown above the threshold, and rejects the null hypothesis of no change
//    at its significance level in `kRules`.
// 2. Inconclusive, if a test shows a slowdown that may be above the threshold.
// 3. Inconclusive, if the best-case time rose beyond the threshold.
// 4. Inconclusive, unless a test with `may_pass` excludes a slowdown of twice the threshold.
// 5. Faster, as in 1 but in the other direction.
// 6. Otherwise the same.
//
// So an unchanged build should fail no more often than the levels add up to, at any threshold.
// More noise only makes more builds inconclusive. `./dev bench gates` measures this on recordings.
#include "gate/statistics/verdict.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/lists.h"

namespace etinspect {
namespace {

/// How the builds were measured: taking turns in each process, in separate processes, or in any way that
/// allows only one test, as with a counter or a --metric.
enum class Design { kPaired, kSeparate, kOneTest };

struct TestRule {
  Design design;
  Test test;
  /// The significance level: the largest one-sided p-value that counts as a change.
  double level;
  /// Whether this test alone can clear a build of a slowdown. A test that misses some kinds of slowdown can
  /// fail a build, but cannot pass one.
  bool may_pass;
};

/// Each design's first row is its primary test. The first test that meets a verdict's rule gives the figures
/// for the report. `kBestCase` is the test on the best-case time.
constexpr auto kRules = std::to_array<TestRule>({
    {Design::kPaired, Test::kPaired, 0.004, true},
    {Design::kPaired, Test::kBestCase, 0.004, false},
    {Design::kPaired, Test::kMedian, 0.002, false},
    {Design::kPaired, Test::kLayer, kChangedLayerLevel, false},
    {Design::kSeparate, Test::kBestCase, 0.010, true},
    {Design::kSeparate, Test::kMedian, 0.002, true},
    {Design::kSeparate, Test::kLayer, 0.003, false},
    {Design::kOneTest, Test::kMedian, 0.010, true},
});

/// A test excludes a slowdown that is above its one-sided 90% confidence bound.
constexpr double kRuledOutTail = 0.1;
/// Up to this p-value, a slowdown beyond the threshold in a secondary test prevents a pass.
constexpr double kSuspectLevel = 0.025;

/// A test's result with its rule and the policy applied.
struct AppliedTest {
  TestResult result;
  double level = 0;
  bool may_pass = false;
  /// The threshold, raised by the allowance, as a fraction of this test's base.
  double limit = 0;

  [[nodiscard]] bool is_significant() const { return result.p_value() <= level; }
  [[nodiscard]] bool rules_out(double slowdown) const {
    return result.interval(kRuledOutTail).high <= slowdown;
  }
};

double limit_for(double base, const Policy& policy) {
  return policy.allowance > 0 ? std::max(policy.threshold, policy.allowance / base) : policy.threshold;
}

bool rose_beyond_limit(const Comparison& figures, const Policy& policy) {
  return figures.delta() > policy.allowance && figures.change() > policy.threshold;
}

/// Wraps two figures as a result that has no standard error.
TestResult without_error(const Comparison& figures, Test test) {
  return {{figures.base.value_or(0), figures.changed.value_or(0)}, test};
}

std::vector<AppliedTest> apply_rules(const Estimate& estimate, const Policy& policy) {
  const Design design = estimate.tests.size() == 1 ? Design::kOneTest
                        : estimate.is_paired       ? Design::kPaired
                                                   : Design::kSeparate;
  std::vector<AppliedTest> tests;
  for (const TestRule& rule : kRules) {
    const TestResult* result = rule.design == design ? estimate.result_of(rule.test) : nullptr;
    if (result != nullptr)
      tests.push_back({*result, level_for_processes(rule.level, estimate.processes), rule.may_pass,
                       limit_for(result->base, policy)});
  }
  return tests;
}

class VerdictRules {
 public:
  VerdictRules(const Estimate& estimate, const Policy& policy)
      : estimate_(estimate), policy_(policy), tests_(apply_rules(estimate, policy)) {}

  [[nodiscard]] Decision decide() const {
    if (auto slower = change_found(Verdict::kSlower)) return *slower;
    for (const AppliedTest& test : tests_) {
      if (suspects_slowdown(test)) return inconclusive(Obstacle::kUnconfirmedSlowdown, test);
    }
    if (estimate_.best_case && rose_beyond_limit(*estimate_.best_case, policy_)) {
      return {.decided_by = without_error(*estimate_.best_case, Test::kBestCase),
              .obstacle = Obstacle::kBestCaseRose,
              .more_processes = kAdvisedProcesses};
    }
    const auto passing = std::ranges::find_if(tests_, [](const AppliedTest& test) {
      return test.may_pass && test.result.change() <= test.limit && test.rules_out(2 * test.limit);
    });
    if (passing == tests_.end()) return inconclusive(Obstacle::kTooNoisy, tests_.front());
    return change_found(Verdict::kFaster)
        .value_or(Decision{.verdict = Verdict::kSame, .decided_by = passing->result});
  }

 private:
  [[nodiscard]] std::optional<Decision> change_found(Verdict direction) const {
    const double sign = direction == Verdict::kSlower ? 1 : -1;
    Decision decision{direction};
    for (const AppliedTest& test : tests_) {
      if (sign * test.result.change() <= test.limit || !test.is_significant()) continue;
      if (test.result.test == Test::kLayer && !whole_model_agrees(test, sign)) continue;
      decision.evidence.push_back(test.result.test);
      if (!decision.decided_by) decision.decided_by = test.result;
    }
    return decision.decided_by ? std::optional(decision) : std::nullopt;
  }

  /// One layer can get slower while all the others get a little faster, and the layer test does not see
  /// those.
  [[nodiscard]] bool whole_model_agrees(const AppliedTest& layer_test, double sign) const {
    if (estimate_.is_paired) return sign * tests_.front().result.change() > layer_test.limit;
    return sign * estimate_.best_case->change().value_or(0) > layer_test.limit / 2;
  }

  [[nodiscard]] bool suspects_slowdown(const AppliedTest& test) const {
    const AppliedTest& best = tests_.front();
    if (test.result.change() <= 0) return false;
    if (test.result.test == Test::kLayer && best.rules_out(best.limit)) return false;
    // The slowdown is real, and too near the threshold to say on which side it is.
    if (test.is_significant() && !test.rules_out(test.limit)) return true;
    return test.result.change() > test.limit && (&test == &best || test.result.p_value() <= kSuspectLevel);
  }

  /// Returns an inconclusive decision, with an estimate of how many more processes would settle it. A
  /// confidence interval narrows with the square root of their number, so one that is twice too wide needs
  /// four times as many. This assumes that the true change equals the estimate.
  [[nodiscard]] Decision inconclusive(Obstacle obstacle, const AppliedTest& test) const {
    constexpr double kMostGrowth = 10;
    // Treat an estimated speedup as no change, since it may be all noise.
    ChangeEstimate expected = test.result;
    expected.changed = std::max(expected.changed, expected.base);
    const double change = expected.change();
    const bool must_confirm = change > test.limit;
    const double target = must_confirm ? 0 : obstacle == Obstacle::kTooNoisy ? 2 * test.limit : test.limit;
    const double high = expected.interval(must_confirm ? test.level : kRuledOutTail).high;
    const double too_wide =
        (std::log1p(high) - std::log1p(change)) / std::abs(std::log1p(target) - std::log1p(change));
    const double growth = too_wide * too_wide;
    if (std::isnan(growth) || growth > kMostGrowth) return {.decided_by = test.result, .obstacle = obstacle};
    const std::size_t processes = estimate_.processes;
    const auto wanted = static_cast<std::size_t>(std::ceil(static_cast<double>(processes) * growth));
    return {.decided_by = test.result,
            .obstacle = obstacle,
            .more_processes = std::max({wanted, processes + 2, kAdvisedProcesses}) - processes};
  }

  const Estimate& estimate_;
  const Policy& policy_;
  std::vector<AppliedTest> tests_;
};

Decision decide_exactly(const Estimate& estimate, const Policy& policy) {
  const Comparison& times = estimate.times;
  const TestResult figures = without_error(times, Test::kMedian);
  if (rose_beyond_limit(times, policy)) return {Verdict::kSlower, {Test::kMedian}, figures};
  if (estimate.best_case && !estimate.has_branches && rose_beyond_limit(*estimate.best_case, policy))
    return {.decided_by = without_error(*estimate.best_case, Test::kBestCase),
            .obstacle = Obstacle::kBestCaseRose};
  if (-times.delta() > policy.allowance && times.change() < -policy.threshold)
    return {Verdict::kFaster, {Test::kMedian}, figures};
  return {Verdict::kSame, {}, figures};
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array<std::string_view, 4> kNames = {"faster", "same", "inconclusive", "slower"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

Decision decide(const Estimate& estimate, const Policy& policy) {
  if (!estimate.times.base || !estimate.times.changed) return {};
  if (policy.exact) return decide_exactly(estimate, policy);
  if (estimate.tests.empty() || (policy.is_gate && estimate.processes < kFewestProcesses)) {
    return {.obstacle = Obstacle::kTooFewProcesses,
            .more_processes = kAdvisedProcesses - std::min(estimate.processes, kFewestProcesses)};
  }
  return VerdictRules(estimate, policy).decide();
}

std::optional<double> smallest_visible_slowdown(const Estimate& estimate) {
  const std::vector<AppliedTest> tests = apply_rules(estimate, {});
  if (tests.empty()) return std::nullopt;
  ChangeEstimate unchanged = tests.front().result;
  unchanged.changed = unchanged.base;
  return unchanged.interval(tests.front().level).high;
}

}  // namespace etinspect
