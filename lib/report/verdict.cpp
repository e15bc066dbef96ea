#include "report/verdict.h"

#include <fmt/format.h>
#include <array>

#include "base/text.h"

namespace etinspect {
namespace {

std::string sample_counts(const DiffTotal& total) {
  return fmt::format("{} vs {}", total.times.base_samples.size(),
                     counted(total.times.new_samples.size(), total.by_dump ? "dump" : "run"));
}

/// Why there is no verdict, and what would give one.
std::string what_is_missing(const DiffTotal& total) {
  if (!total.times.base || !total.times.changed) return "It did not run to its end on both sides.";
  return fmt::format(
      "With {} no difference can be significant. Record at least {} dumps a side (5 to 7 is better), "
      "or pass --exact if the runs are deterministic.",
      sample_counts(total), kEnoughDumps);
}

std::vector<Line> verdict_lines(const DiffTotal& total, const DiffOptions& asked, const Figures& figures) {
  constexpr std::array kStyles = {Style::kGood, Style::kGood, Style::kCaution, Style::kBad};
  const Line verdict = {
      {std::string(name_of(total.verdict)), kStyles.at(static_cast<std::size_t>(total.verdict))}};
  Line medians = {{from_to(total.times, total.unit, figures), Style::kBold}};
  if (asked.counter) medians.push_back({" in " + *asked.counter});
  std::vector<Line> evidence;
  if (total.interval)
    evidence.push_back({{fmt::format("95% CI {} to {}", signed_percent(total.interval->low),
                                     signed_percent(total.interval->high))}});
  if (total.times.p_value) evidence.push_back({{"p " + p_text(*total.times.p_value)}});
  if (asked.exact) evidence.push_back({{"taken as exact"}});
  evidence.push_back({{sample_counts(total)}});
  evidence.push_back({{fmt::format("threshold {:g}%", asked.threshold * 100)}});
  return {fact_line(total.title, {verdict, medians}), fact_line("evidence", evidence)};
}

}  // namespace

std::string from_to(const Comparison& times, Unit unit, const Figures& figures) {
  const auto side = [&](std::optional<double> value) { return value ? figures(*value, unit) : "none"; };
  const std::optional<double> change = times.change();
  return fmt::format("{} → {}{}", side(times.base), side(times.changed),
                     change ? " (" + signed_percent(*change) + ")" : "");
}

std::string p_text(double p) { return p < 0.001 ? "<0.001" : fmt::format("{:.3f}", p); }

Section verdict_section(const Diff& diff, const DiffOptions& asked, const Figures& figures) {
  Section section;
  for (const DiffTotal& total : diff.totals) {
    append(section.lead, verdict_lines(total, asked, figures));
    if (total.verdict == Verdict::kInconclusive) section.notes.push_back(caution(what_is_missing(total)));
    if (total.verdict == Verdict::kSame && total.times.p_value >= kSignificance &&
        total.times.change() > asked.threshold) {
      section.notes.push_back(
          caution(fmt::format("The samples of {} vary too much to tell that change from noise; record more "
                              "dumps, or on a quieter machine.",
                              total.title)));
    }
  }
  if (diff.load.base || diff.load.changed)
    section.lead.push_back(
        fact_line("load", {{{from_to(diff.load, diff.unit, figures)}}, note("not gated")}));
  if (diff.failed_run) section.lead.push_back(fact_line("runs", {{{"a run failed midway", Style::kBad}}}));
  return section;
}

std::vector<TestCase> verdict_tests(const Diff& diff, const DiffOptions& asked, const Figures& figures) {
  std::vector<TestCase> tests;
  for (const DiffTotal& total : diff.totals) {
    TestCase& test = tests.emplace_back(TestCase{total.title + " " + asked.counter.value_or("latency")});
    test.message = fmt::format("{}: {}", name_of(total.verdict), from_to(total.times, total.unit, figures));
    if (total.verdict == Verdict::kSlower) {
      test.result = Outcome::kFailed;
      if (!total.rows.empty())
        test.message += fmt::format("; most in {} ({})", total.rows[0].key,
                                    figures.change(total.rows[0].times.delta(), diff.unit));
    } else if (total.verdict == Verdict::kInconclusive) {
      test.result = Outcome::kUndecided;
      test.message += ". " + what_is_missing(total);
    }
  }
  add_failed_run(diff.failed_run, tests);
  return tests;
}

}  // namespace etinspect
