#include "gate/trend/drift_verdict.h"

#include <fmt/format.h>

#include <algorithm>

namespace etinspect {
namespace {

Estimate estimate_of_drift(const TrendSeries& series) {
  const TrendRow& first = series.rows.front();
  const TrendRow& last = series.rows.back();
  Estimate estimate;
  estimate.times.base = last.total.base;
  estimate.times.changed = last.total.changed;
  // Cap the count to turn off the correction for repeated testing (`level_with` in verdict.cpp). A diff's
  // recorder may add processes until it gets a verdict, but nothing does that for a whole trend.
  estimate.processes = std::min(last.processes, kAdvisedProcesses);
  if (last.interval) estimate.tests.push_back({last.total, Test::kMedian});
  // Compare best-case times only if no point is a pair, since pairs may come from different machines.
  if (std::ranges::none_of(series.rows, [](const TrendRow& row) { return row.times->pair.has_value(); }))
    estimate.best_case = Comparison{.base = first.times->best_case, .changed = last.times->best_case};
  return estimate;
}

std::string obstacle_text(const TrendSeries& series, Obstacle obstacle) {
  if (obstacle == Obstacle::kTooFewProcesses)
    return fmt::format(
        "some recordings have fewer than {} processes; record {}, or pass --exact if the runs are "
        "deterministic",
        kFewestProcesses, kAdvisedProcesses);
  return fmt::format("{}; record the first build against that of {} as a pair, and diff that",
                     obstacle == Obstacle::kBestCaseRose ? "the best-case time rose beyond the threshold"
                                                         : "the interval is too wide to decide",
                     series.rows.back().point->label);
}

}  // namespace

void judge_drift(TrendSeries& series, const TrendOptions& options) {
  if (!series.rows.back().change) {
    series.obstacle = "there is only one recording, and nothing to compare it with";
    return;
  }
  Policy policy;
  policy.threshold = options.threshold.value_or(policy.threshold);
  policy.exact = options.exact;
  policy.is_gate = options.threshold.has_value();
  const Decision decision = decide(estimate_of_drift(series), policy);
  series.verdict = decision.verdict;
  if (decision.verdict == Verdict::kInconclusive) series.obstacle = obstacle_text(series, decision.obstacle);
}

}  // namespace etinspect
