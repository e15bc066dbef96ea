#include "advice/advice.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "advice/rules.h"
#include "base/lists.h"

namespace etinspect {
namespace advice {
namespace {

constexpr std::array kRulesOfTime = {nothing_delegated, not_delegated,   slow_kernel, layout_changes,
                                     conversions,       many_partitions, cpu_fallback};
constexpr std::array kRulesOfRecordings = {grows_with_context, duplicate_weights};

void add_modules_and_lines(Finding& finding) {
  std::set<std::string_view> modules;
  std::set<std::pair<std::string_view, int>> lines;
  for (const Work* work : finding.pieces) {
    const Location& location = work->location();
    if (location.module && modules.insert(*location.module).second)
      finding.modules.push_back(*location.module);
    if (const Frame* line = location.shown_source();
        line != nullptr && lines.emplace(line->file, line->line).second)
      finding.lines.push_back(line);
  }
}

/// Times on different tracks do not compare, so the tracks go in the order of their weightiest findings.
void rank(Findings& findings) {
  std::map<TrackMeasure, double> weights;
  for (const Finding& finding : findings) {
    if (!finding.stake) continue;
    double& weight = weights[finding.stake->measure];
    weight = std::max(weight, finding.stake->weight);
  }
  std::ranges::stable_sort(findings, {}, [&](const Finding& finding) {
    const Stake stake = finding.stake.value_or(Stake());
    return std::tuple(!finding.stake, finding.stake ? -weights[stake.measure] : 0, stake.measure,
                      -stake.ticks);
  });
}

}  // namespace
}  // namespace advice

std::vector<Finding> advise(const Consultation& asked) {
  advice::Findings findings;
  for (const Group& group : asked.groups) {
    const advice::Subject subject(asked, group);
    for (advice::MethodRule* rule : advice::kRulesOfTime) append(findings, rule(subject));
    append(findings, advice::cold_start(subject));
  }
  for (advice::RecordingRule* rule : advice::kRulesOfRecordings) append(findings, rule(asked));
  advice::rank(findings);
  std::ranges::for_each(findings, advice::add_modules_and_lines);
  return findings;
}

std::optional<Finding> leading_finding(const Consultation& asked) {
  constexpr double kSmallPart = 0.1;
  const double all_ticks = sum_of(asked.groups, &Group::total_ticks);
  advice::Findings findings;
  for (const Group& group : asked.groups) {
    if (group.total_ticks() < kSmallPart * all_ticks) continue;
    const advice::Subject subject(asked, group);
    for (advice::MethodRule* rule : advice::kRulesOfTime) append(findings, rule(subject));
  }
  advice::rank(findings);
  if (findings.empty() || !findings.front().stake) return std::nullopt;
  return std::move(findings.front());
}

}  // namespace etinspect
