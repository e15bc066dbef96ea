#include "report/check_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "report/fields.h"
#include "report/gate_fields.h"
#include "report/overview.h"

namespace etinspect {
namespace {

std::string rule_text(const Rule& rule) {
  return fmt::format("{} {} {} {}", name_of(rule.measure), rule.subject.empty() ? "(root)" : rule.subject,
                     rule.is_maximum ? "<=" : ">=", rule.limit_text);
}

Json finding_row(const Finding& finding) {
  return Fields()
      .add("rule", rule_text(*finding.rule))
      .labels(finding)
      .add("measure", name_of(finding.rule->measure))
      .add("subject", finding.rule->subject)
      .add("bound", finding.rule->is_maximum ? "max" : "min")
      .add("unit", finding.unit ? name_of(*finding.unit) : "share")
      .number("limit", finding.limit)
      .number("actual", finding.actual)
      .maybe("pass", finding.passed)
      .text("reason", finding.reason)
      .done();
}

Rows finding_rows(const BudgetCheck& check) {
  Rows rows;
  std::ranges::transform(check.findings, std::back_inserter(rows), finding_row);
  return rows;
}

Text outcome_text(const Json& passed) {
  if (passed.is_null()) return {"undecided", Style::kCaution};
  return passed == true ? Text{"pass", Style::kGood} : Text{"FAIL", Style::kBad};
}

std::vector<Section> check_sections(const BudgetCheck& check, const Figures& figures) {
  const auto count = [&](std::optional<bool> passed) {
    return std::ranges::count(check.findings, passed, &Finding::passed);
  };
  std::vector<Line> facts = {
      {outcome_text(passed_json(check.outcome()))},
      {{fmt::format("{} of {} met", count(true), counted(check.findings.size(), "rule"))}}};
  if (count(std::nullopt) > 0)
    facts.push_back({{fmt::format("{} could not be measured", count(std::nullopt))}});
  if (has_failed_run(check.warnings)) facts.push_back({{"a run failed midway", Style::kBad}});
  Section section{{fact_line("budget", facts)}, {{}, finding_rows(check)}};
  const auto used = [](const Json& row) -> Text {
    const double ratio = number_in(member(row, "actual")) / number_in(member(row, "limit"));
    return {std::isfinite(ratio) ? fmt::format("{:.0f}%", ratio * 100) : "", Style::kDim};
  };
  section.table.columns = {
      {"result", Fit::kWhole,
       [](const Json& row) { return row.contains(kRestField) ? Text{} : outcome_text(member(row, "pass")); }},
      field_column("rule", "rule", Fit::kCutEnd),
      figures.column("actual", "actual"),
      {"of limit", Fit::kFigure, used, 2},
      field_column("method", "method", Fit::kCutEnd, 1, Style::kDim),
      field_column("phase", "phase", Fit::kCutEnd, 0, Style::kDim)};
  for (const Finding& finding : check.findings) {
    if (!finding.passed)
      section.notes.push_back(caution(fmt::format("{}: {}.", rule_text(*finding.rule), finding.reason)));
  }
  return {section};
}

std::vector<TestCase> check_tests(const BudgetCheck& check, const Figures& figures) {
  std::vector<TestCase> tests;
  for (const Finding& finding : check.findings) {
    TestCase& test =
        tests.emplace_back(TestCase{rule_text(*finding.rule), TestCase::Result::kUndecided, finding.reason});
    if (finding.method || finding.phase) test.name += " in " + Group{finding.method, finding.phase}.title();
    if (!finding.passed) continue;
    test.result = *finding.passed ? TestCase::Result::kPassed : TestCase::Result::kFailed;
    test.message = "actual " + figures.of(finding_row(finding), "actual");
  }
  add_failed_run(check.warnings, tests);
  return tests;
}

}  // namespace

Report check_report(const BudgetCheck& check, const ReportOptions& options) {
  const Figures figures{options.unit};
  return {
      .command = "check",
      .warnings = check.warnings,
      .head = [&check] { return Fields().add("pass", passed_json(check.outcome())).done(); },
      .rows = [&check] { return finding_rows(check); },
      .sections = [&check, figures] { return check_sections(check, figures); },
      .tests = check_tests(check, figures),
  };
}

}  // namespace etinspect
