// The report of `inspect tensors`: statistics of each logged value, and where the first NaN came from.
#include "report/numerics/tensors_report.h"

#include <fmt/format.h>
#include <algorithm>

#include "base/lists.h"
#include "base/text.h"

#include "report/numerics/value_fields.h"

namespace etinspect {
namespace {

struct TensorItem {
  const TensorSurvey::Entry* entry = nullptr;
  const RunValues* run = entry->run;
  const LinkedValue* value = entry->value;

  /// One member of the value's `TensorStats`; null without a debug buffer.
  template <auto kStatistic>
  [[nodiscard]] auto statistic() const {
    return entry->stats ? std::optional(*entry->stats.*kStatistic) : std::nullopt;
  }

  static void declare(Fields<TensorItem>& fields) {
    fields.include(value_fields)
        .add<&TensorItem::statistic<&TensorStats::min>>("min", "Of the finite elements, like max and mean")
        .add<&TensorItem::statistic<&TensorStats::max>>("max")
        .add<&TensorItem::statistic<&TensorStats::mean>>("mean")
        .add<&TensorItem::statistic<&TensorStats::nan_count>>("nan_count")
        .add<&TensorItem::statistic<&TensorStats::inf_count>>("inf_count")
        .include(input_and_tap_fields);
  }
};

std::vector<Line> nan_lines(const TensorSurvey& survey, const std::string& why_undecided) {
  if (!survey.first_nan && !why_undecided.empty())
    return {fact_line("NaN", {{{"undecided", Style::kCaution}, {": " + why_undecided}}})};
  if (!survey.first_nan) return {fact_line("NaN", {{{"none", Style::kGood}}})};
  const TensorSurvey::Entry& first = survey.entries[*survey.first_nan];
  const LinkedValue& value = *first.value;
  const std::string place = value.instruction
                                ? fmt::format("{} of instruction {}", name_of(value.role), *value.instruction)
                                : "result";
  std::vector<Line> lines = {fact_line(
      "first NaN",
      {{{value.name.value_or("unnamed"), Style::kBad}},
       {{first.run->input ? fmt::format("{}, input {}", place, first.run->input->name)
                          : fmt::format("{}, run {}", place, first.run->run.number)}},
       {{fmt::format("{} of {}", first.stats->nan_count, counted(value.tensor->count(), "element"))}}})};
  append(lines, blame_lines(value, nan_suspects(first)));
  return lines;
}

struct TensorsHead {
  const TensorSurvey::Entry* first_nan = nullptr;
  std::string why_undecided;

  static void declare(Fields<TensorsHead>& fields) {
    fields
        .add("first_nan",
             [](auto& head) {
               return head.first_nan != nullptr ? std::optional(TensorItem{head.first_nan}) : std::nullopt;
             })
        // A value "covers" the nodes that ran between it and the logged values that it was computed from.
        .add("first_nan_covers", "The nodes that can have made it",
             [](auto& head) {
               return node_names(head.first_nan != nullptr ? nan_suspects(*head.first_nan)
                                                           : std::vector<const Node*>());
             })
        .add("undecided", "Why --fail-on-nan cannot pass even without a NaN",
             [](auto& head) { return unless_empty(head.why_undecided); });
  }
};

Table tensor_table(const TensorSurvey& survey, bool several_runs) {
  constexpr std::size_t kShown = 60;
  TableOf table(items_of<TensorItem>(survey.entries), kShown);
  if (several_runs) table.show(survey.entries.front().run->input ? "input" : "run");
  // The numbers are `ColumnLook::expendable`: a narrow terminal drops the source (6) first, then the mean.
  table.show("instruction", aside(4, {}, "instr"));
  add_value_columns(table);
  table.show("dtype", aside(3, Fit::kWhole));
  table.show("shape", {.expendable = 2});
  table.show("min");
  table.show("max");
  table.show("mean", {.expendable = 5});
  const auto add_count = [&](const char* heading, Style style, std::uint64_t TensorStats::*count) {
    table.compose({.heading = heading, .style = style}, [count](const TensorItem& item) {
      const std::uint64_t found = item.entry->stats.value_or(TensorStats{}).*count;
      return Text{found > 0 ? with_thousands(static_cast<double>(found)) : ""};
    });
  };
  add_count("NaN", Style::kBad, &TensorStats::nan_count);
  add_count("inf", Style::kCaution, &TensorStats::inf_count);
  table.show("source", source_look(6));
  return table;
}

std::vector<Section> tensor_sections(const Profile& profile, const TensorSurvey& survey,
                                     const std::string& why_undecided) {
  const bool has_data = std::ranges::all_of(
      survey.entries, [](const TensorSurvey::Entry& entry) { return entry.stats.has_value(); });
  const auto runs = static_cast<std::size_t>(survey.entries.back().run - survey.entries.front().run + 1);
  Section section{
      {fact_line("values",
                 {{{fmt::format("{} in {}", with_thousands(static_cast<double>(survey.entries.size())),
                                counted(runs, "run"))}}})},
      tensor_table(survey, runs > 1)};
  if (has_data) {
    append(section.lead, nan_lines(survey, why_undecided));
  } else {
    section.notes.push_back(note("Add --debug-buffer FILE to see statistics and find NaNs."));
  }
  if (!profile.record)
    section.notes.push_back(note("Add --etrecord FILE to see each value's name, module and source line."));
  return {section};
}

}  // namespace

Report tensors_report(const Profile& profile, const std::vector<RunValues>& runs, const TensorSurvey& survey,
                      const std::string& why_undecided) {
  Diagnostics diagnostics = diagnostics_of(profile, runs);
  note_nan_from_inputs(survey, diagnostics);
  Report report{.command = "tensors",
                .diagnostics = diagnostics,
                .head = std::vector{TensorsHead{
                    survey.first_nan ? &survey.entries[*survey.first_nan] : nullptr, why_undecided}},
                .rows = [&survey] { return items_of<TensorItem>(survey.entries); },
                .sections = [&profile, &survey,
                             why_undecided] { return tensor_sections(profile, survey, why_undecided); }};
  return with_notes_shown(std::move(report));
}

ReportSchema tensors_schema() { return report_schema<TensorsHead, TensorItem>("tensors", "tensors"); }

}  // namespace etinspect
