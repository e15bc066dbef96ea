#include "report/program_diff_report.h"

#include <fmt/format.h>
#include <algorithm>

#include "report/fields.h"
#include "report/verdict_lines.h"

namespace etinspect {
namespace {

template <typename Item>
void change_fields(Fields<Item>& fields) {
  fields.add("unit", "", [](const Item& item) { return item.of->unit; })
      .add("base", "", [](const Item& item) { return amount(item.of->base, {item.of->unit}); })
      .add("new", "", [](const Item& item) { return amount(item.of->changed, {item.of->unit}); })
      .add("delta", "A missing side counts as 0",
           [](const Item& item) {
             return Delta{item.of->delta(), item.of->unit};
           })
      .add("change", "As a fraction of the base",
           [](const Item& item) { return Change{item.of->change().value_or(kNan)}; });
}

struct CallsItem {
  const ProgramChange* of = nullptr;

  static const Fields<CallsItem>& fields() {
    static const auto kFields = Fields<CallsItem>()
                                    .add("method", "", [](auto& item) { return item.of->method; })
                                    .add("key", "An operator or a backend, whose calls are counted",
                                         [](auto& item) { return item.of->measure; })
                                    .searched()
                                    .add("status", "matched, added or removed",
                                         [](auto& item) {
                                           return std::string_view(!item.of->base      ? "added"
                                                                   : !item.of->changed ? "removed"
                                                                                       : "matched");
                                         })
                                    .include(change_fields);
    return kFields;
  }
};

struct ProgramDiffHead {
  const ProgramDiff* diff = nullptr;
  std::optional<double> threshold;

  static const Fields<ProgramDiffHead>& fields() {
    static const auto kFields =
        Fields<ProgramDiffHead>()
            .add<&ProgramDiffHead::threshold>("threshold", "Null without a gate")
            .add("pass", "Null without a gate, or if it could not decide",
                 [](auto& head) {
                   return head.threshold ? has_passed(head.diff->outcome(*head.threshold)) : std::nullopt;
                 })
            .add("totals", "", [](auto& head) { return items_of<ProgramTotalItem>(head.diff->totals); });
    return kFields;
  }
};

std::string total_title(const ProgramChange& total) {
  return total.measure + (total.method ? " of " + *total.method : "");
}
std::string total_text(const ProgramChange& total) {
  return from_to({.base = total.base, .changed = total.changed}, total.unit, {});
}

std::vector<Section> program_diff_sections(const ProgramDiff& diff, std::optional<double> threshold) {
  Section section;
  std::size_t width = 0;
  for (const ProgramChange& total : diff.totals) width = std::max(width, total_title(total).size());
  for (const ProgramChange& total : diff.totals) {
    if (!total.base && !total.changed) continue;
    std::vector<Line> facts = {{{total_text(total), total.delta() == 0 ? Style::kDim : Style::kBold}}};
    const Outcome outcome = threshold ? total.outcome(*threshold) : Outcome::kPassed;
    if (outcome == Outcome::kFailed) facts.push_back({{"FAIL", Style::kBad}});
    if (outcome == Outcome::kUndecided) facts.push_back(caution("undecided: only one side has it"));
    section.lead.push_back(fact_line(fmt::format("{:<{}}", total_title(total), width + 1), facts));
  }
  std::vector<CallsItem> items = items_of<CallsItem>(diff.calls);
  std::erase_if(items, [](const CallsItem& item) { return item.of->delta() == 0; });
  if (items.empty())
    section.notes.push_back(note("Both call the same operators and backends equally often."));
  constexpr std::size_t kShown = 20;
  TableOf table(std::move(items), kShown);
  table.show("delta", {"calls"});
  for (const char* field : {"base", "new", "key"}) table.show(field);
  table.show("method", aside(1));
  section.table = table;
  return {section};
}

}  // namespace

const Fields<ProgramTotalItem>& ProgramTotalItem::fields() {
  static const auto kFields =
      Fields<ProgramTotalItem>()
          .add("measure", "file_bytes, external_bytes, planned_bytes, partitions, kernel_calls or macs",
               [](auto& item) { return item.of->measure; })
          .add("method", "", [](auto& item) { return item.of->method; })
          .include(change_fields);
  return kFields;
}

std::vector<Line> program_change_lines(const ProgramDiff& diff) {
  std::vector<Line> lines;
  for (const ProgramChange& total : diff.totals) {
    if (total.delta() != 0)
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
