#include "report/gate/verdict_lines.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "base/lists.h"
#include "base/text.h"

namespace etinspect {
namespace {

std::string sample_counts(const DiffTotal& total) {
  if (total.estimate.is_paired) return counted(total.estimate.processes, "paired dump");
  const Comparison& times = total.estimate.times;
  return fmt::format("{} vs {}", times.base_samples.size(),
                     counted(times.new_samples.size(), total.by_dump ? "dump" : "run"));
}

/// The report's name for the figure that `test` compares.
std::string figure_name(Test test, const DiffTotal& total, const DiffOptions& asked) {
  switch (test) {
    case Test::kPaired: return "sum of layers";
    case Test::kBestCase: return "best-case time";
    case Test::kLayer:
      return total.estimate.is_paired ? "from the layers that changed" : "at equal machine speed";
    case Test::kMedian: break;
  }
  return total.counter.value_or(std::string(name_of(asked.metric)));
}

Comparison figures_of(const TestResult& result) { return {.base = result.base, .changed = result.changed}; }

/// The figures on which the verdict rests, or the medians if no test was made.
std::string deciding_figures(const DiffTotal& total, const Figures& figures) {
  const std::optional<TestResult>& result = total.decision.decided_by;
  return from_to(result ? figures_of(*result) : total.estimate.times, total.unit, figures);
}

std::string row_change_text(const DiffRow& row, Unit unit, const std::string& clock, const Figures& figures) {
  const std::optional<double> change = row.times.change();
  std::string text = fmt::format("{} {}{}", row.key.empty() ? "(root)" : row.key,
                                 figures.change(row.times.delta(), unit), clock);
  if (!change || std::isfinite(*change))
    text += fmt::format(" ({})", change ? signed_percent(*change) : "added");
  if (row.source != nullptr)
    text += fmt::format(" at {}:{}", after_last(row.source->file, "/"), row.source->line);
  return text;
}

/// "blocks.1.conv aten.convolution.default +2 ms (+40%) at model.py:12". If the row that grew most is the
/// wait for a GPU or an NPU, it is the layer there that grew most.
std::string slowest_layer_text(const DiffTotal& total, const Figures& figures) {
  const auto has_grown = [](const std::vector<DiffRow>& rows) {
    return !rows.empty() && rows.front().times.delta() > 0;
  };
  if (total.counter || !has_grown(total.rows)) return {};
  if (total.rows.front().waits_for_layers && !total.backend_tracks.empty()) {
    const TrackDiff& track = *std::ranges::max_element(
        total.backend_tracks, {}, [](const TrackDiff& each) { return each.times.change().value_or(0); });
    if (has_grown(track.rows))
      return row_change_text(track.rows.front(), track.unit, " " + track.measure.description(), figures);
  }
  return row_change_text(total.rows.front(), total.unit, "", figures);
}

std::string evidence_text(Test test, const DiffTotal& total, const DiffOptions& asked) {
  if (asked.exact) return "the runs are taken as exact, and the change is beyond the threshold";
  const std::string_view way = name_of(total.decision.verdict);
  const std::string change = signed_percent(total.estimate.result_of(test)->change());
  switch (test) {
    case Test::kPaired:
      return fmt::format("the new build is {} than the base that ran beside it, too consistently for chance",
                         way);
    case Test::kBestCase:
      return fmt::format("with every layer at its fastest, where noise matters least, a run is {}", change);
    case Test::kMedian:
      return fmt::format("the new {} are {} too consistently for chance", total.by_dump ? "dumps" : "runs",
                         way);
    case Test::kLayer: break;
  }
  const std::optional<LeadingLayer>& layer = total.estimate.leading_layer;
  std::string text =
      (total.estimate.is_paired ? "counting only the layers that clearly changed, a run is "
                                : "against the unchanged layers of the same process, a run is ") +
      change;
  if (layer)
    text += fmt::format("; {} is {}", layer->key, layer->change ? signed_percent(*layer->change) : "new");
  return text;
}

std::string remedy_for_noise(const DiffTotal& total) {
  const std::optional<std::size_t> more = total.decision.more_processes;
  const std::string remedy =
      more ? fmt::format("about {} of each build should settle it", counted(*more, "more dump"))
           : "more dumps will hardly settle it, so choose another threshold or a quieter machine";
  return total.estimate.is_paired || total.counter ? remedy : remedy + ", or record both builds as a pair";
}

/// Why there is no verdict, and what would give one. Empty if the reason is among the diff's doubts.
std::string obstacle_text(const DiffTotal& total, const DiffOptions& asked) {
  const Estimate& estimate = total.estimate;
  if (!total.doubt.empty()) return total.doubt;
  if (!estimate.times.base || !estimate.times.changed) return "it did not run to its end in both builds";
  switch (total.decision.obstacle) {
    case Obstacle::kTooFewProcesses:
      return fmt::format(
          "a process can be several percent faster or slower than the next, so a verdict takes at least {} "
          "dumps of "
          "each build; record {}, or pass --exact if the runs are deterministic",
          kFewestProcesses, counted(total.decision.more_processes.value_or(0), "more dump"));
    case Obstacle::kUnconfirmedSlowdown:
      return "the slowdown may or may not be beyond the threshold; " + remedy_for_noise(total);
    case Obstacle::kBestCaseRose:
      if (asked.exact)
        return "the best-case time rose and the median did not, so the runs are not deterministic; leave "
               "--exact out";
      return "the best-case time rose beyond the threshold, and no test confirms that; " +
             remedy_for_noise(total);
    case Obstacle::kTooNoisy:
      return fmt::format("these dumps vary too much to show a slowdown of less than {}; {}",
                         percent(smallest_visible_slowdown(estimate).value_or(0)), remedy_for_noise(total));
    case Obstacle::kNone: break;
  }
  return {};
}

Style style_of(Verdict verdict) {
  return verdict == Verdict::kSlower         ? Style::kBad
         : verdict == Verdict::kInconclusive ? Style::kCaution
                                             : Style::kGood;
}

std::vector<Line> verdict_lines(const DiffTotal& total, const DiffOptions& asked, const Figures& figures) {
  const Decision& decision = total.decision;
  const Test test = decision.decided_by ? decision.decided_by->test : Test::kMedian;
  std::vector<Line> lines = {
      fact_line(total.title, {{{std::string(name_of(decision.verdict)), style_of(decision.verdict)}},
                              {{deciding_figures(total, figures), Style::kBold}},
                              note(figure_name(test, total, asked))})};
  std::vector<std::string> reasons = reasons_for(total, asked);
  // A pair's tests mostly agree, and the first gave the figures above. JSON and JUnit list them all.
  if (total.estimate.is_paired && reasons.size() > 1) reasons.resize(1);
  for (std::string& reason : reasons)
    lines.push_back(fact_line(lines.size() == 1 ? "because" : "and", {{{std::move(reason)}}}));
  if (decision.verdict == Verdict::kSlower) {
    if (std::string layer = slowest_layer_text(total, figures); !layer.empty())
      lines.push_back(fact_line("most in", {{{std::move(layer)}}}));
  }
  std::vector<Line> facts = {{{sample_counts(total)}},
                             {{fmt::format("threshold {:g}%", asked.threshold * 100)}}};
  if (const std::optional<Interval> interval = decision.interval())
    facts.push_back(
        {{fmt::format("95% CI {} to {}", signed_percent(interval->low), signed_percent(interval->high))}});
  lines.push_back(fact_line("samples", facts));
  if (test != Test::kMedian)
    lines.push_back(fact_line("median", {{{from_to(total.estimate.times, total.unit, figures)}},
                                         note("whole runs, noise included")}));
  for (const TrackDiff& track : total.backend_tracks) {
    lines.push_back(
        fact_line(track.measure.title(),
                  {{{from_to(track.times, track.unit, figures) + " in all layers"}}, note("not gated")}));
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

std::vector<std::string> reasons_for(const DiffTotal& total, const DiffOptions& asked) {
  std::vector<std::string> reasons =
      mapped(total.decision.evidence, [&](Test test) { return evidence_text(test, total, asked); });
  if (total.decision.verdict == Verdict::kInconclusive) {
    if (std::string obstacle = obstacle_text(total, asked); !obstacle.empty())
      reasons.push_back(std::move(obstacle));
  }
  return reasons;
}

std::string verdict_title(const Diff& diff) {
  if (diff.objections.failed) return "Performance: a run failed";
  const DiffTotal& total = diff.worst();
  const Verdict verdict = total.decision.verdict;
  if (verdict == Verdict::kInconclusive) return "Performance: undecided";
  if (verdict == Verdict::kSame) return "Performance: no regression";
  const double change = std::abs(total.decision.decided_by->change());
  return fmt::format("Performance: {} is {}{}", total.title, change < 1000 ? percent(change) + " " : "",
                     name_of(verdict));
}

Section verdict_section(const Diff& diff, const DiffOptions& asked, const Figures& figures) {
  Section section;
  for (const DiffTotal& total : diff.totals) append(section.lead, verdict_lines(total, asked, figures));
  if (diff.load.base || diff.load.changed)
    section.lead.push_back(
        fact_line("load", {{{from_to(diff.load, diff.unit, figures)}}, note("not gated")}));
  if (diff.objections.failed)
    section.lead.push_back(fact_line("runs", {{{"a run failed midway", Style::kBad}}}));
  for (const std::string& doubt : diff.objections.undecided)
    section.lead.push_back(fact_line("doubt", {caution(doubt)}));
  return section;
}

std::vector<TestCase> verdict_tests(const Diff& diff, const DiffOptions& asked, const Figures& figures) {
  std::vector<TestCase> tests;
  for (const DiffTotal& total : diff.totals) {
    const Verdict verdict = total.decision.verdict;
    std::vector<std::string> parts = reasons_for(total, asked);
    parts.insert(parts.begin(), fmt::format("{}: {}", name_of(verdict), deciding_figures(total, figures)));
    if (const std::string layer = slowest_layer_text(total, figures);
        verdict == Verdict::kSlower && !layer.empty())
      parts.push_back("most in " + layer);
    if (verdict == Verdict::kInconclusive)
      parts.insert(parts.end(), diff.objections.undecided.begin(), diff.objections.undecided.end());
    tests.push_back({total.title + " " + total.counter.value_or("latency"),
                     verdict == Verdict::kSlower         ? Outcome::kFailed
                     : verdict == Verdict::kInconclusive ? Outcome::kUndecided
                                                         : Outcome::kPassed,
                     join(parts, "; ")});
  }
  add_failed_run(diff.objections.failed, tests);
  return tests;
}

}  // namespace etinspect
