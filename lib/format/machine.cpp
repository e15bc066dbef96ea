#include "format/machine.h"

#include <algorithm>
#include <ostream>

#include "base/parallel.h"
#include "base/text.h"
#include "report/display.h"

namespace etinspect {
namespace {

/// Turning rows into text is most of the work of a large report, so batches share the cores.
void write_rows(std::ostream& out, const Rows& rows, std::string_view separator) {
  constexpr std::size_t kBatch = 4096;
  constexpr std::size_t kRowsWorthAThread = 500;
  for (std::size_t first = 0; first < rows.size(); first += kBatch) {
    std::vector<std::string> lines(std::min(kBatch, rows.size() - first));
    parallel_for(lines.size(), worker_count(lines.size(), kRowsWorthAThread),
                 [&](std::size_t i) { lines[i] = json_text(rows[first + i]); });
    for (std::size_t i = 0; i < lines.size(); ++i)
      out << lines[i] << (first + i + 1 < rows.size() ? separator : "\n");
  }
}

std::string delimited_cell(const Json& value, char delimiter) {
  if (value.is_number()) return json_text(value);
  std::string text =
      value.is_structured() && !value.contains("file") ? json_text(value) : printable(field_text(value));
  const std::string_view start = trim(text).substr(0, 1);
  if (!start.empty() && contains("=+-@", start) && text != "-inf") text.insert(0, "'");
  // Some spreadsheets split at semicolons. In TSV only an opening quote is special, which suits awk and cut.
  const bool needs_quotes =
      delimiter == '\t' ? text.starts_with('"') : text.find_first_of(",;\"") != std::string::npos;
  if (!needs_quotes) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

}  // namespace

Json warnings_json(const Warnings& warnings) {
  Json list = Json::array();
  for (const Warning& warning : warnings.all())
    list.push_back({{"code", warning.code}, {"message", warning.message}});
  return list;
}

void write_json(std::ostream& out, const Report& report, const Rows& rows) {
  const Json head = report.head ? report.head() : Json::object();
  out << R"({"schema":1,"report":)" << json_text(report.command) << ",\n";
  for (const auto& item : head.items())
    out << json_text(item.key()) << ':' << json_text(item.value()) << ",\n";
  out << R"("warnings":)" << json_text(warnings_json(report.warnings)) << ",\n\"rows\":[\n";
  write_rows(out, rows, ",\n");
  out << "]}\n";
}

void write_ndjson(std::ostream& out, const Rows& rows) { write_rows(out, rows, "\n"); }

void write_delimited(std::ostream& out, const SelectedRows& selected, char delimiter) {
  const auto write_line = [&](const auto& value_of) {
    for (const std::string& field : selected.fields) {
      out << delimited_cell(value_of(field), delimiter)
          << (&field == &selected.fields.back() ? '\n' : delimiter);
    }
  };
  write_line([](const std::string& field) { return Json(field); });
  for (const Json& row : selected.rows)
    write_line([&](const std::string& field) -> const Json& { return member(row, field); });
}

}  // namespace etinspect
