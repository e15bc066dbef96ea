#include "report/gate/verdict_lines.h"

#include <fmt/format.h>
#include <algorithm>

#include "base/lists.h"
#include "base/text.h"

namespace etinspect {
namespace {

std::string sample_counts(const DiffTotal& total) {
  const Comparison& times = total.estimate.times;
  return fmt::format("{} vs {}", times.base_samples.size(),
                     counted(times.new_samples.size(), total.by_dump ? "dump" : "run"));
}

std::string floor_text(const DiffTotal& total, const Figures& figures) {
  const Floors& floors = *total.estimate.floors;
  return from_to({.base = floors.base(), .changed = floors.changed()}, total.unit, figures);
}

/// The layer on a backend's own clock that grew most, if the wait for such layers is what `key` names.
std::string layer_behind(const DiffTotal& total, const std::string& key, const Figures& figures) {
  const auto row = std::ranges::find(total.rows, key, &DiffRow::key);
  if (row == total.rows.end() || !row->holds_layers || total.own_clocks.empty()) return {};
  const ClockDiff& clock = *std::ranges::max_element(
      total.own_clocks, {}, [](const ClockDiff& each) { return each.times.change().value_or(0); });
  if (clock.rows.empty() || clock.rows.front().times.delta() <= 0) return {};
  return fmt::format("{} ({} {})", clock.rows.front().key,
                     figures.change(clock.rows.front().times.delta(), clock.unit), clock.description);
}

std::string evidence_text(Evidence evidence, const DiffTotal& total, const DiffOptions& asked,
                          const Figures& figures) {
  const std::string_view way = name_of(total.decision.verdict);
  if (evidence == Evidence::kFloor)
    return fmt::format("with every layer at its fastest, where noise matters least, a run takes {}",
                       floor_text(total, figures));
  if (evidence == Evidence::kLayer) {
    const LayerChange& layer = *total.estimate.layers;
    if (const std::string behind = layer_behind(total, layer.key, figures);
        !behind.empty() && total.decision.verdict == Verdict::kSlower)
      return fmt::format("the wait for the backend makes a run {}, most of all in {}",
                         signed_percent(layer.effect), behind);
    return fmt::format("{} {}; the layers that changed make a run {}", layer.key,
                       layer.own_change ? "changed by " + signed_percent(*layer.own_change) +
                                              " against the rest of the same runs"
                                        : "is new",
                       signed_percent(layer.effect));
  }
  if (asked.exact) return "the runs are taken as exact, and the change is beyond the threshold";
  return fmt::format("the new {} are {} too consistently for chance", total.by_dump ? "dumps" : "runs", way);
}

/// Why there is no verdict, and what would give one.
std::string what_is_missing(const DiffTotal& total) {
  const Comparison& times = total.estimate.times;
  if (!total.doubt.empty()) return total.doubt;
  if (!times.base || !times.changed) return "it did not run to its end on both sides";
  if (!total.decision.more_dumps) return {};
  const std::string more = counted(*total.decision.more_dumps, "more dump");
  if (can_be_significant(times.base_samples.size(), times.new_samples.size()))
    return fmt::format(
        "a slowdown beyond the threshold is in the figures, but noise could explain it; about {} a side "
        "should settle it",
        more);
  return fmt::format(
      "with {} no difference can be significant; it takes at least {} dumps a side, so record {}, or pass "
      "--exact if the runs are deterministic",
      sample_counts(total), kEnoughDumps, more);
}

Style style_of(Verdict verdict) {
  return verdict == Verdict::kSlower         ? Style::kBad
         : verdict == Verdict::kInconclusive ? Style::kCaution
                                             : Style::kGood;
}

std::vector<Line> verdict_lines(const DiffTotal& total, const DiffOptions& asked, const Figures& figures) {
  const auto& [times, interval, floors, layers] = total.estimate;
  Line medians = {{from_to(times, total.unit, figures), Style::kBold}};
  if (asked.counter || asked.metric != Metric::kMedian)
    medians.push_back({" in " + asked.counter.value_or(std::string(name_of(asked.metric)))});
  std::vector<Line> lines = {fact_line(
      total.title,
      {{{std::string(name_of(total.decision.verdict)), style_of(total.decision.verdict)}}, medians})};
  for (std::string& reason : reasons_for(total, asked, figures))
    lines.push_back(fact_line(lines.size() == 1 ? "because" : "and", {{{std::move(reason)}}}));
  std::vector<Line> facts = {{{sample_counts(total)}},
                             {{fmt::format("threshold {:g}%", asked.threshold * 100)}}};
  if (interval)
    facts.push_back(
        {{fmt::format("95% CI {} to {}", signed_percent(interval->low), signed_percent(interval->high))}});
  if (times.p_value) facts.push_back({{"p " + p_text(*times.p_value)}});
  if (floors && !asked.exact) facts.push_back({{"floor " + signed_percent(floors->change())}});
  lines.push_back(fact_line("samples", facts));
  for (const ClockDiff& clock : total.own_clocks) {
    lines.push_back(fact_line(
        clock.title, {{{from_to(clock.times, clock.unit, figures) + " in all layers"}}, note("not gated")}));
  }
  return lines;
}

}  // namespace

std::string from_to(const Comparison& times, Unit unit, const Figures& figures) {
  const auto side = [&](std::optional<double> value) { return value ? figures(*value, unit) : "none"; };
  const std::optional<double> change = times.change();
  return fmt::format("{} → {}{}", side(times.base), side(times.changed),
                     change && std::isfinite(*change) ? " (" + signed_percent(*change) + ")" : "");
}

std::string p_text(double p) { return p < 0.001 ? "<0.001" : fmt::format("{:.3f}", p); }

std::vector<std::string> reasons_for(const DiffTotal& total, const DiffOptions& asked,
                                     const Figures& figures) {
  std::vector<std::string> reasons;
  for (const Evidence evidence : total.decision.evidence)
    reasons.push_back(evidence_text(evidence, total, asked, figures));
  if (total.decision.is_refuted)
    reasons.push_back("the medians' rise is noise: with every layer at its fastest, a run takes " +
                      floor_text(total, figures));
  if (total.decision.verdict == Verdict::kInconclusive && !what_is_missing(total).empty())
    reasons.push_back(what_is_missing(total));
  return reasons;
}

Section verdict_section(const Diff& diff, const DiffOptions& asked, const Figures& figures) {
  Section section;
  for (const DiffTotal& total : diff.totals) append(section.lead, verdict_lines(total, asked, figures));
  if (diff.load.base || diff.load.changed)
    section.lead.push_back(
        fact_line("load", {{{from_to(diff.load, diff.unit, figures)}}, note("not gated")}));
  if (diff.failed_run) section.lead.push_back(fact_line("runs", {{{"a run failed midway", Style::kBad}}}));
  for (const std::string& doubt : diff.doubts) section.lead.push_back(fact_line("doubt", {caution(doubt)}));
  return section;
}

std::vector<TestCase> verdict_tests(const Diff& diff, const DiffOptions& asked, const Figures& figures) {
  std::vector<TestCase> tests;
  for (const DiffTotal& total : diff.totals) {
    const Verdict verdict = total.decision.verdict;
    std::vector<std::string> parts = reasons_for(total, asked, figures);
    parts.insert(parts.begin(),
                 fmt::format("{}: {}", name_of(verdict), from_to(total.estimate.times, total.unit, figures)));
    if (verdict == Verdict::kSlower && !total.rows.empty()) {
      const DiffRow& most = total.rows.front();
      const std::string behind = layer_behind(total, most.key, figures);
      parts.push_back(behind.empty() ? fmt::format("most in {} ({})", most.key,
                                                   figures.change(most.times.delta(), diff.unit))
                                     : "most in " + behind);
    }
    if (verdict == Verdict::kInconclusive) parts.insert(parts.end(), diff.doubts.begin(), diff.doubts.end());
    tests.push_back({total.title + " " + asked.counter.value_or("latency"),
                     verdict == Verdict::kSlower         ? Outcome::kFailed
                     : verdict == Verdict::kInconclusive ? Outcome::kUndecided
                                                         : Outcome::kPassed,
                     join(parts, "; ")});
  }
  add_failed_run(diff.failed_run, tests);
  return tests;
}

}  // namespace etinspect
