#include "report/tensors_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "numerics/value_comparison.h"
#include "report/overview.h"
#include "report/value_fields.h"

namespace etinspect {
namespace {

Json tensor_row(const TensorSurvey::Entry& entry, bool with_stack) {
  const TensorStats stats = entry.stats.value_or(TensorStats{});
  return value_fields(*entry.run, *entry.value, with_stack)
      .number("min", stats.min)
      .number("max", stats.max)
      .number("mean", stats.mean)
      .add("nan_count", entry.stats ? Json(stats.nan_count) : Json())
      .add("inf_count", entry.stats ? Json(stats.inf_count) : Json())
      .done();
}

/// Rows past `filled` are left empty, for a table that will only count them.
Rows tensor_rows(const TensorSurvey& survey, bool with_stacks, std::size_t filled = SIZE_MAX) {
  Rows rows(survey.entries.size());
  for (std::size_t i = 0; i < std::min(rows.size(), filled); ++i)
    rows[i] = tensor_row(survey.entries[i], with_stacks);
  return rows;
}

/// The nodes between the first NaN and the values before it, which were clean.
std::vector<const Node*> nan_suspects(const TensorSurvey::Entry& first) {
  const Graph* graph = first.run->graph();
  if (graph == nullptr || !first.value->value) return first.value->symbol.nodes;
  if (first.value->role == ValueRole::kOutput && !first.value->from_delegate && !first.value->delegate_id)
    return first.value->symbol.nodes;
  std::vector<bool> clean(graph->values.size());
  for (const LinkedValue* earlier = first.run->values.data(); earlier != first.value; ++earlier) {
    if (earlier->value) clean[*earlier->value] = true;
  }
  return nodes_since(*graph, *first.value->value, clean);
}

std::vector<Line> nan_lines(const TensorSurvey& survey) {
  if (!survey.first_nan) return {fact_line("NaN", {{{"none", Style::kGood}}})};
  const TensorSurvey::Entry& first = survey.entries[*survey.first_nan];
  const LinkedValue& value = *first.value;
  const std::string place = value.instruction
                                ? fmt::format("{} of instruction {}", name_of(value.role), *value.instruction)
                                : "result";
  std::vector<Line> lines = {fact_line(
      "first NaN",
      {{{value.name.value_or("unnamed"), Style::kBad}},
       {{fmt::format("{}, run {}", place, first.run->run.number)}},
       {{fmt::format("{} of {}", first.stats->nan_count, counted(value.tensor->count(), "element"))}}})};
  for (Line& line : blame_lines(nan_suspects(first))) lines.push_back(std::move(line));
  return lines;
}

TableColumn count_column(const char* heading, const char* field, Style style) {
  return {heading, Fit::kFigure, [field, style](const Json& row) {
            const double count = number_in(member(row, field));
            return Text{count > 0 ? with_thousands(count) : "", style};
          }};
}

std::vector<Section> tensor_sections(const Profile& profile, const TensorSurvey& survey,
                                     const ReportOptions& options) {
  constexpr std::size_t kShown = 60;
  const bool has_data = std::ranges::all_of(
      survey.entries, [](const TensorSurvey::Entry& entry) { return entry.stats.has_value(); });
  const auto runs = static_cast<std::size_t>(survey.entries.back().run - survey.entries.front().run + 1);
  Section section{
      {fact_line("values",
                 {{{fmt::format("{} in {}", with_thousands(static_cast<double>(survey.entries.size())),
                                counted(runs, "run"))}}})},
      {{}, tensor_rows(survey, false, options.rows_shown(kShown)), kShown}};
  if (has_data) {
    for (Line& line : nan_lines(survey)) section.lead.push_back(std::move(line));
  } else {
    section.notes.push_back(note("Add --debug-buffer FILE to see statistics and find NaNs."));
  }
  if (!profile.record)
    section.notes.push_back(note("Add --etrecord FILE to see each value's name, module and source line."));
  std::vector<TableColumn>& columns = section.table.columns;
  if (runs > 1) columns.push_back(number_column("run", "run"));
  columns.insert(columns.end(),
                 {field_column("instr", "instruction", Fit::kFigure, 4, Style::kDim), value_name_column(),
                  module_column(1), field_column("dtype", "dtype", Fit::kWhole, 3, Style::kDim),
                  field_column("shape", "shape", Fit::kCutEnd, 2), number_column("min", "min"),
                  number_column("max", "max"), number_column("mean", "mean", 5),
                  count_column("NaN", "nan_count", Style::kBad),
                  count_column("inf", "inf_count", Style::kCaution), source_column(6)});
  return {section};
}

}  // namespace

Report tensors_report(const Profile& profile, const TensorSurvey& survey, const ReportOptions& options) {
  const auto head = [&survey, options] {
    Json suspects = Json::array();
    if (!survey.first_nan) return Fields().add("first_nan", nullptr).add("first_nan_covers", suspects).done();
    const TensorSurvey::Entry& first = survey.entries[*survey.first_nan];
    for (const Node* node : nan_suspects(first)) suspects.push_back(node->name);
    return Fields()
        .add("first_nan", tensor_row(first, options.stacks))
        .add("first_nan_covers", suspects)
        .done();
  };
  return {
      .command = "tensors",
      .warnings = profile.warnings,
      .head = head,
      .rows = [&survey, options] { return tensor_rows(survey, options.stacks); },
      .sections = [&profile, &survey, options] { return tensor_sections(profile, survey, options); },
  };
}

}  // namespace etinspect
