#include "report/diff_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "report/fields.h"
#include "report/gate_fields.h"
#include "report/overview.h"

namespace etinspect {
namespace {

Fields& add_comparison(Fields& fields, const Comparison& times, Unit unit) {
  return fields.unit(unit)
      .number("base", times.base)
      .number("new", times.changed)
      .number("delta", times.delta())
      .number("change", times.change())
      .number("p_value", times.p_value);
}

Json total_json(const DiffTotal& total, bool with_samples) {
  Fields fields;
  add_comparison(fields.labels(total), total.times, total.unit)
      .add("interval", total.interval ? Json::array({total.interval->low, total.interval->high}) : Json())
      .add("verdict", name_of(total.verdict))
      .add("basis", total.by_dump ? "dumps" : "runs")
      .add("base_count", total.times.base_samples.size())
      .add("new_count", total.times.new_samples.size());
  if (with_samples)
    fields.add("base_samples", total.times.base_samples).add("new_samples", total.times.new_samples);
  return fields.done();
}

Json diff_head(const Diff& diff, const DiffOptions& asked, bool with_samples) {
  Json totals = Json::array();
  for (const DiffTotal& total : diff.totals) totals.push_back(total_json(total, with_samples));
  Fields load;
  return Fields()
      .unit(diff.unit)
      .number("threshold", asked.threshold)
      .maybe("counter", asked.counter)
      .add("pass", asked.is_gate ? passed_json(diff.outcome()) : Json())
      .add("total", total_json(diff.worst(), with_samples))
      .add("totals", std::move(totals))
      .add("load", add_comparison(load, diff.load, diff.unit).done())
      .done();
}

Rows rows_of(const DiffTotal& total, Unit unit) {
  Rows rows;
  for (const DiffRow& row : total.rows) {
    Fields fields;
    fields.labels(total)
        .add("key", row.key)
        .maybe("module", row.module)
        .maybe("op", row.op)
        .add("source", source_json(row.source))
        .add("status", !row.times.base      ? "added"
                       : !row.times.changed ? "removed"
                                            : "matched");
    rows.push_back(add_comparison(fields, row.times, unit).done());
  }
  return rows;
}

Rows all_rows(const Diff& diff) {
  Rows rows;
  for (const DiffTotal& total : diff.totals)
    std::ranges::move(rows_of(total, diff.unit), std::back_inserter(rows));
  std::ranges::stable_sort(rows, std::greater(),
                           [](const Json& row) { return number_in(member(row, "delta")); });
  return rows;
}

std::string from_to(const Comparison& times, Unit unit, const Figures& figures) {
  const auto side = [&](std::optional<double> value) { return value ? figures(*value, unit) : "none"; };
  const std::optional<double> change = times.change();
  return fmt::format("{} → {}{}", side(times.base), side(times.changed),
                     change ? " (" + signed_percent(*change) + ")" : "");
}

std::string p_text(double p) { return p < 0.001 ? "<0.001" : fmt::format("{:.3f}", p); }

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

Table explanation(const DiffTotal& total, const Diff& diff, const DiffOptions& asked,
                  const Figures& figures) {
  constexpr std::size_t kShown = 8;
  Table table{{}, rows_of(total, diff.unit), kShown, {"delta"}};
  // A slowdown is explained by what grew; anything else by what moved most.
  if (total.verdict != Verdict::kSlower) {
    std::ranges::stable_sort(table.rows, std::greater(),
                             [](const Json& row) { return std::abs(number_in(member(row, "delta"))); });
  }
  const auto delta = [figures, unit = diff.unit](const Json& row) -> Text {
    const double value = number_in(member(row, "delta"));
    const bool is_noise =
        number_in(member(row, "p_value")) >= kSignificance || value == 0 || row.contains(kRestField);
    return {figures.change(value, unit), is_noise ? Style::kDim : value > 0 ? Style::kBad : Style::kGood};
  };
  const auto change = [](const Json& row) -> Text {
    const double value = number_in(member(row, "change"));
    return {std::isnan(value) ? text_in(member(row, "status")) : signed_percent(value)};
  };
  const auto p = [](const Json& row) -> Text {
    const double value = number_in(member(row, "p_value"));
    return {std::isnan(value) ? "" : p_text(value), Style::kDim};
  };
  const auto key = [by_op = !asked.rollup](const Json& row) -> Text {
    std::string text = text_in(member(row, "key"), "(root)");
    const std::string op = text_in(member(row, "op"));
    if (const std::size_t at = text.rfind(op); by_op && !op.empty() && at != std::string::npos)
      text.replace(at, op.size(), short_op(op));
    return {row.contains(kRestField) ? "" : text.empty() ? "(root)" : text};
  };
  table.columns = {
      {"delta", Fit::kFigure, delta},
      {"change", Fit::kFigure, change},
      figures.column("base", "base", 2),
      figures.column("new", "new", 2),
      {"p", Fit::kFigure, p, 3},
      {asked.rollup ? std::string(name_of(asked.rollup->by)) : "where", Fit::kCutStart, key, 0, 36},
      source_column(1)};
  return table;
}

std::optional<Line> list_status(const Rows& rows, const std::string& status) {
  constexpr std::size_t kListed = 3;
  std::vector<std::string> keys;
  std::size_t count = 0;
  for (const Json& row : rows) {
    if (member(row, "status") == status && ++count <= kListed) keys.push_back(text_in(member(row, "key")));
  }
  if (count == 0) return std::nullopt;
  return fact_line(
      status, {{{join(keys, ", ") + (count > kListed ? fmt::format(" and {} more", count - kListed) : "")}}});
}

std::vector<Section> diff_sections(const Diff& diff, const DiffOptions& asked, const Figures& figures) {
  std::vector<Section> sections(1);
  for (const DiffTotal& total : diff.totals) {
    for (Line& line : verdict_lines(total, asked, figures)) sections[0].lead.push_back(std::move(line));
    if (total.verdict == Verdict::kInconclusive) sections[0].notes.push_back(caution(what_is_missing(total)));
    if (total.verdict == Verdict::kSame && total.times.p_value >= kSignificance &&
        total.times.change() > asked.threshold) {
      sections[0].notes.push_back(
          caution(fmt::format("The samples of {} vary too much to tell that change from noise; record more "
                              "dumps, or on a quieter machine.",
                              total.title)));
    }
    if (total.rows.empty()) continue;
    Section section{{}, explanation(total, diff, asked, figures)};
    if (diff.totals.size() > 1) section.lead.push_back({{total.title, Style::kAccent}});
    for (const char* status : {"added", "removed"}) {
      if (auto line = list_status(section.table.rows, status)) section.notes.push_back(std::move(*line));
    }
    sections.push_back(std::move(section));
  }
  if (diff.load.base || diff.load.changed)
    sections[0].lead.push_back(
        fact_line("load", {{{from_to(diff.load, diff.unit, figures)}}, note("not gated")}));
  if (has_failed_run(diff.warnings))
    sections[0].lead.push_back(fact_line("runs", {{{"a run failed midway", Style::kBad}}}));
  return sections;
}

std::vector<TestCase> diff_tests(const Diff& diff, const DiffOptions& asked, const Figures& figures) {
  std::vector<TestCase> tests;
  for (const DiffTotal& total : diff.totals) {
    TestCase& test = tests.emplace_back(TestCase{total.title + " " + asked.counter.value_or("latency")});
    test.message = fmt::format("{}: {}", name_of(total.verdict), from_to(total.times, total.unit, figures));
    if (total.verdict == Verdict::kSlower) {
      test.result = TestCase::Result::kFailed;
      if (!total.rows.empty())
        test.message += fmt::format("; most in {} ({})", total.rows[0].key,
                                    figures.change(total.rows[0].times.delta(), diff.unit));
    } else if (total.verdict == Verdict::kInconclusive) {
      test.result = TestCase::Result::kUndecided;
      test.message += ". " + what_is_missing(total);
    }
  }
  add_failed_run(diff.warnings, tests);
  return tests;
}

}  // namespace

Report diff_report(const Diff& diff, const DiffOptions& asked, const ReportOptions& options) {
  const Figures figures{options.unit};
  return {
      .command = "diff",
      .warnings = diff.warnings,
      .head = [&diff, &asked, options] { return diff_head(diff, asked, options.samples); },
      .rows = [&diff] { return all_rows(diff); },
      .fields_when_empty = {"method", "phase", "key", "module", "op", "status", "unit", "base", "new",
                            "delta", "change", "p_value"},
      .sections = [&diff, &asked, figures] { return diff_sections(diff, asked, figures); },
      .page =
          [&diff, &asked] {
            Json page = diff_head(diff, asked, true);
            page["rows"] = all_rows(diff);
            return page;
          },
      .tests = diff_tests(diff, asked, figures),
  };
}

}  // namespace etinspect
