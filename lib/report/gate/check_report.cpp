#include "report/gate/check_report.h"

#include <fmt/format.h>
#include <algorithm>

#include "base/text.h"
#include "report/fields.h"
#include "time/groups.h"

namespace etinspect {
namespace {

std::string rule_text(const Rule& rule) {
  return fmt::format("{} {}{} {} {}", name_of(rule.measure), rule.subject.empty() ? "(root)" : rule.subject,
                     rule.statistic.empty() ? "" : " " + rule.statistic,
                     rule.is_maximum ? "<=" : ">=", rule.limit_text);
}

struct RuleItem {
  const RuleResult* result = nullptr;

  [[nodiscard]] std::string actual_text(const Figures& figures) const {
    if (!result->actual) return {};
    if (result->rule->limit.is_rate) return plain_number(*result->actual) + "/s";
    const auto text = [&](double value) {
      return result->unit ? figures(value, *result->unit) : percent(value);
    };
    return text(*result->actual) + (result->at_most ? " to " + text(*result->at_most) : "");
  }

  static void declare(Fields<RuleItem>& fields) {
    fields.add("rule", [](auto& item) { return rule_text(*item.result->rule); })
        .searched()
        .include(label_fields<&RuleItem::result>)
        .add("measure", [](auto& item) { return item.result->rule->measure; })
        .add("subject", [](auto& item) { return item.result->rule->subject; })
        .add("bound", "max or min",
             [](auto& item) { return std::string_view(item.result->rule->is_maximum ? "max" : "min"); })
        .add("unit", "A unit, share or tokens/s",
             [](auto& item) {
               return item.result->rule->limit.is_rate ? "tokens/s"
                      : item.result->unit              ? name_of(*item.result->unit)
                                                       : "share";
             })
        .add("limit", [](auto& item) { return item.result->limit; })
        .add("actual", [](auto& item) { return item.result->actual; })
        .add("pass", "Null if it could not be decided", [](auto& item) { return item.result->passed; })
        .add("reason", "Why not", [](auto& item) { return unless_empty(item.result->reason); })
        .add("at_most", "With all the time that could not be attributed, if there is any",
             [](auto& item) { return item.result->at_most; })
        .add("own_clock", "Such as GPU, if it is in GPU time or NPU cycles; a share is then of those layers",
             [](auto& item) { return item.result->own_clock; });
  }
};

struct CheckHead {
  std::optional<bool> passed;
  std::vector<std::string> doubts;

  static void declare(Fields<CheckHead>& fields) {
    fields.add<&CheckHead::passed>("pass", "Null if it could not be decided")
        .add<&CheckHead::doubts>("doubts", "What was not measured; with any, the budget does not pass");
  }
};

Text outcome_text(std::optional<bool> passed) {
  if (!passed) return {"undecided", Style::kCaution};
  return *passed ? Text{"pass", Style::kGood} : Text{"FAIL", Style::kBad};
}

std::vector<Section> check_sections(const BudgetCheck& check, const Figures& figures) {
  const auto count = [&](std::optional<bool> passed) {
    return std::ranges::count(check.results, passed, &RuleResult::passed);
  };
  std::vector<Line> facts = {
      {outcome_text(has_passed(check.outcome()))},
      {{fmt::format("{} of {} met", count(true), counted(check.results.size(), "rule"))}}};
  if (count(std::nullopt) > 0)
    facts.push_back({{fmt::format("{} could not be measured", count(std::nullopt))}});
  if (check.objections.failed) facts.push_back({{"a run failed midway", Style::kBad}});
  TableOf table(items_of<RuleItem>(check.results));
  table.compose({"result", 0, Fit::kWhole}, [](auto& item) { return outcome_text(item.result->passed); });
  table.show("rule");
  table.compose({"actual"}, [figures](auto& item) { return Text{item.actual_text(figures)}; });
  table.compose(aside(2, {}, "of limit"), [](const RuleItem& item) {
    const double ratio = item.result->actual.value_or(kNan) / item.result->limit;
    return Text{std::isfinite(ratio) ? fmt::format("{:.0f}%", ratio * 100) : ""};
  });
  table.show("own_clock", aside(0, {}, "clock"));
  table.show("method", aside(1));
  table.show("phase", aside(0));
  Section section{{fact_line("budget", facts)}, table};
  for (const std::string& doubt : check.objections.undecided)
    section.lead.push_back(fact_line("doubt", {caution(doubt)}));
  for (const RuleResult& result : check.results) {
    if (!result.passed)
      section.notes.push_back(caution(fmt::format("{}: {}.", rule_text(*result.rule), result.reason)));
  }
  return {section};
}

std::vector<TestCase> check_tests(const BudgetCheck& check, const Figures& figures) {
  std::vector<TestCase> tests;
  for (const RuleResult& result : check.results) {
    TestCase& test =
        tests.emplace_back(TestCase{rule_text(*result.rule), Outcome::kUndecided, result.reason});
    if (result.method || result.phase) test.name += " in " + title_of(result.method, result.phase);
    if (!result.passed) continue;
    test.result = *result.passed ? Outcome::kPassed : Outcome::kFailed;
    test.message = "actual " + RuleItem{&result}.actual_text(figures);
  }
  for (const std::string& doubt : check.objections.undecided)
    tests.push_back({"everything is measured", Outcome::kUndecided, doubt});
  add_failed_run(check.objections.failed, tests);
  return tests;
}

}  // namespace

Report check_report(const BudgetCheck& check, const ReportOptions& options) {
  const Figures figures{options.unit};
  return {.command = "check",
          .diagnostics = check.diagnostics,
          .head = std::vector{CheckHead{has_passed(check.outcome()), check.objections.undecided}},
          .rows = [&check] { return items_of<RuleItem>(check.results); },
          .sections = [&check, figures] { return check_sections(check, figures); },
          .tests = check_tests(check, figures)};
}

ReportSchema check_schema() { return report_schema<CheckHead, RuleItem>("check", "check"); }

}  // namespace etinspect
