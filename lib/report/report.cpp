#include "report/report.h"

namespace etinspect {
namespace {

constexpr int kReportSchema = 1;

struct CodedItem : Warning {
  static void declare(Fields<CodedItem>& fields) {
    fields.add<&Warning::code>("code").add<&Warning::message>("message");
  }
};

Json coded_json(const Warnings& warnings) {
  return field_type::json_of(items_of<CodedItem>(warnings.all()), {});
}

}  // namespace

void Report::add_closing_note(std::string_view code, const std::string& message) {
  notes = [code, message] {
    Warnings one;
    one.add(code, message);
    return one;
  };
  sections = [others = std::move(sections), message] {
    std::vector<Section> all = others();
    all.emplace_back().notes.push_back(note(message));
    return all;
  };
}

Json head_json(const Report& report, const View& view) {
  Json head = {{"schema", kReportSchema}, {"report", report.command}};
  if (!report.head.rows.empty()) head.update(object_of(report.head.fields, report.head.rows.front(), view));
  head["warnings"] = coded_json(report.warnings);
  head["notes"] = coded_json(report.notes ? report.notes() : Warnings());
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
