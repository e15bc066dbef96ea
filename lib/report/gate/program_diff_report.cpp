#include "report/gate/program_diff_report.h"

#include <fmt/format.h>
#include <algorithm>

#include "report/fields.h"
#include "report/gate/verdict_lines.h"

namespace etinspect {
namespace {

struct CallsItem {
  const ProgramChange* of = nullptr;
  Unit unit = of->unit;

  [[nodiscard]] const Comparison& times() const { return of->figures; }

  static void declare(Fields<CallsItem>& fields) {
    fields.add("method", [](auto& item) { return item.of->method; })
        .add("key", "An operator or a backend, whose calls are counted",
             [](auto& item) { return item.of->measure; })
        .searched()
        .add("status", "matched, added or removed", [](auto& item) { return item.times().status(); })
        .include(change_fields);
  }
};

struct ProgramDiffHead {
  const ProgramDiff* diff = nullptr;
  std::optional<double> threshold;

  static void declare(Fields<ProgramDiffHead>& fields) {
    fields.add<&ProgramDiffHead::threshold>("threshold", "Null without a gate")
        .add("pass", "Null without a gate, or if it could not decide",
             [](auto& head) {
               return head.threshold ? has_passed(head.diff->outcome(*head.threshold)) : std::nullopt;
             })
        .add("totals", [](auto& head) { return items_of<ProgramTotalItem>(head.diff->totals); });
  }
};

std::string total_title(const ProgramChange& total) {
  return total.measure + (total.method ? " of " + *total.method : "");
}
std::string total_text(const ProgramChange& total) { return from_to(total.figures, total.unit, {}); }

std::vector<Section> program_diff_sections(const ProgramDiff& diff, std::optional<double> threshold) {
  Section section;
  std::size_t width = 0;
  for (const ProgramChange& total : diff.totals) width = std::max(width, total_title(total).size());
  for (const ProgramChange& total : diff.totals) {
    if (!total.figures.base && !total.figures.changed) continue;
    std::vector<Line> facts = {
        {{total_text(total), total.figures.delta() == 0 ? Style::kDim : Style::kBold}}};
    const Outcome outcome = threshold ? total.outcome(*threshold) : Outcome::kPassed;
    if (outcome == Outcome::kFailed) facts.push_back({{"FAIL", Style::kBad}});
    if (outcome == Outcome::kUndecided) facts.push_back(caution("undecided: only one side has it"));
    section.lead.push_back(fact_line(fmt::format("{:<{}}", total_title(total), width + 1), facts));
  }
  std::vector<CallsItem> items = items_of<CallsItem>(diff.calls);
  std::erase_if(items, [](const CallsItem& item) { return item.times().delta() == 0; });
  if (diff.has_macs_in_loop) {
    section.notes.push_back(
        note("A loop counts as one iteration, so only dumps can show that it got longer."));
  } else if (items.empty()) {
    section.notes.push_back(note("Both call the same operators and backends equally often."));
  }
  constexpr std::size_t kShown = 20;
  TableOf table(std::move(items), kShown);
  table.show("delta", {"calls"});
  for (const char* field : {"base", "new", "key"}) table.show(field);
  table.show("method", aside(1));
  section.table = table;
  return {section};
}

}  // namespace

void ProgramTotalItem::declare(Fields<ProgramTotalItem>& fields) {
  fields
      .add("measure", "file_bytes, external_bytes, planned_bytes, partitions, kernel_calls or macs",
           [](auto& item) { return item.of->measure; })
      .add("method", [](auto& item) { return item.of->method; })
      .include(change_fields);
}

std::vector<Line> program_change_lines(const ProgramDiff& diff) {
  std::vector<Line> lines;
  for (const ProgramChange& total : diff.totals) {
    if (total.figures.delta() != 0)
      lines.push_back(
          fact_line(lines.empty() ? "program" : "", {{{total_title(total) + " " + total_text(total)}}}));
  }
  return lines;
}

Report program_diff_report(const ProgramDiff& diff, std::optional<double> threshold) {
  Report report{.command = "diff",
                .head = std::vector{ProgramDiffHead{&diff, threshold}},
                .rows = [&diff] { return items_of<CallsItem>(diff.calls); },
                .sections = [&diff, threshold] { return program_diff_sections(diff, threshold); }};
  for (const ProgramChange& total : diff.totals)
    report.tests.push_back(
        {total_title(total), threshold ? total.outcome(*threshold) : Outcome::kPassed, total_text(total)});
  return report;
}

ReportSchema program_diff_schema() {
  return report_schema<ProgramDiffHead, CallsItem>("diff-programs", "diff");
}

}  // namespace etinspect
