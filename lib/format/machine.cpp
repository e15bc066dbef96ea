#include "format/machine.h"

#include <algorithm>
#include <ostream>

#include "base/parallel.h"
#include "base/text.h"

namespace etinspect {
namespace {

/// Turning rows into text is most of the work of a large report, so each batch is spread over the cores.
void write_rows(std::ostream& out, const Selected& selected, std::string_view separator) {
  const std::size_t rows = selected.sheet.rows.size();
  constexpr std::size_t kBatch = 4096;
  constexpr std::size_t kRowsWorthAThread = 500;
  for (std::size_t first = 0; first < rows; first += kBatch) {
    std::vector<std::string> lines(std::min(kBatch, rows - first));
    parallel_for(lines.size(), worker_count(lines.size(), kRowsWorthAThread),
                 [&](std::size_t i) { lines[i] = json_text(selected.object(first + i)); });
    for (std::size_t i = 0; i < lines.size(); ++i)
      out << lines[i] << (first + i + 1 < rows ? separator : "\n");
  }
}

std::string delimited_cell(const Json& value, char delimiter) {
  if (value.is_number()) return json_text(value);
  std::string text = value.is_structured() ? json_text(value) : printable(plain_text(value));
  const std::string_view start = trim(text).substr(0, 1);
  if (!start.empty() && contains("=+-@", start) && text != "-inf") text.insert(0, "'");
  // CSV quotes semicolons too, since some spreadsheets split there. TSV quotes only a cell that starts with a
  // quote, so that awk and cut get the others as they are.
  const bool needs_quotes =
      delimiter == '\t' ? text.starts_with('"') : text.find_first_of(",;\"") != std::string::npos;
  if (!needs_quotes) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

}  // namespace

void write_json(std::ostream& out, const Report& report, const Selected& selected,
                const std::vector<std::string>& chosen_columns) {
  Json head = head_json(report, selected.view);
  if (!chosen_columns.empty()) head["columns"] = chosen_columns;
  out << '{';
  for (const auto& item : head.items())
    out << json_text(item.key()) << ':' << json_text(item.value()) << (item.key() == "schema" ? "," : ",\n");
  out << "\"rows\":[\n";
  write_rows(out, selected, ",\n");
  out << "]}\n";
}

void write_ndjson(std::ostream& out, const Selected& selected) { write_rows(out, selected, "\n"); }

void write_delimited(std::ostream& out, const Selected& selected, char delimiter) {
  const auto write_line = [&](const auto& value_of) {
    for (const Selected::Column& column : selected.columns)
      out << delimited_cell(value_of(column), delimiter)
          << (&column == &selected.columns.back() ? '\n' : delimiter);
  };
  write_line([](const Selected::Column& column) { return Json(column.name); });
  for (std::size_t row = 0; row < selected.sheet.rows.size(); ++row)
    write_line([&](const Selected::Column& column) {
      const Json value = selected.flat(row, column);
      return value.is_null() ? Json(selected.view.null_text) : value;
    });
}

}  // namespace etinspect
