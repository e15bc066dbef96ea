#include "report/report.h"

#include "base/lists.h"

namespace etinspect {
namespace {

constexpr int kReportSchema = 1;

struct CodedItem : Diagnostic {
  static void declare(Fields<CodedItem>& fields) {
    fields.add("code", [](auto& item) { return item.kind->code; }).add<&Diagnostic::message>("message");
  }
};

Json coded_json(const std::vector<Diagnostic>& list) {
  return field_type::json_of(items_of<CodedItem>(list), {});
}

}  // namespace

std::vector<Diagnostic> Report::notes() const {
  Diagnostics all = notes_on_figures ? notes_on_figures() : Diagnostics();
  all.add_all(diagnostics);
  return all.of(Severity::kNote);
}

std::vector<Line> note_lines(const Diagnostics& diagnostics) {
  return mapped(diagnostics.of(Severity::kNote), [](const Diagnostic& each) {
    std::string text = each.message + ".";
    if (text.starts_with("the ")) text.front() = 'T';
    return caution(std::move(text));
  });
}

Report with_notes_shown(Report report) {
  report.sections = [others = std::move(report.sections), lines = note_lines(report.diagnostics)] {
    std::vector<Section> sections = others();
    append(sections.back().notes, lines);
    return sections;
  };
  return report;
}

Json head_json(const Report& report, const View& view) {
  Json head = {{"schema", kReportSchema}, {"report", report.command}};
  if (!report.head.rows.empty()) head.update(object_of(report.head.fields, report.head.rows.front(), view));
  head["warnings"] = coded_json(report.diagnostics.of(Severity::kWarning));
  head["notes"] = coded_json(report.notes());
  return head;
}

ReportSchema report_schema(std::string_view name, std::string_view command, std::span<const Field> head,
                           std::span<const Field> row) {
  Json schema = {
      {"$schema", "http://json-schema.org/draft-07/schema#"},
      {"title", "inspect " + std::string(command) + " --json"},
      {"description",
       "Made from the declarations of the fields. Later releases may add fields, and so does --tag."}};
  schema.update(object_schema(head));
  for (const char* always : {"schema", "report", "warnings", "rows"}) schema["required"].push_back(always);
  const auto rows_of = [](const Json& items) {
    return Json{{"rows", {{"type", "array"}, {"items", items}}}};
  };
  Json any_row = object_schema(row);
  const Json whole_row = {{"required", any_row["required"]}};
  any_row.erase("required");
  Json& properties = schema["properties"];
  properties["schema"] = {{"const", kReportSchema}};
  properties["report"] = {{"const", command}};
  for (const char* list : {"warnings", "notes"})
    properties[list] = field_type::schema_of<std::vector<CodedItem>>();
  properties["columns"] = field_type::schema_of<std::vector<std::string>>();
  properties["columns"]["description"] = "With --columns: the fields that the rows were cut down to";
  properties.update(rows_of(any_row));
  schema["if"] = {{"required", {"columns"}}};
  schema["else"] = {{"properties", rows_of(whole_row)}};
  schema["definitions"]["figure"] = {{"type", {"number", "string", "null"}}, {"pattern", "^-?inf$"}};
  return {name, std::move(schema)};
}

}  // namespace etinspect
