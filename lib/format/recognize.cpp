#include "format/recognize.h"

#include <algorithm>
#include <optional>
#include <set>
#include <span>

#include "base/text.h"
#include "format/signature.h"

namespace etinspect {
namespace {

constexpr std::string_view kJsonReportStart = R"({"schema":1,"report":")";

/// Whether `text` is whole lines that all pass `test`.
template <typename Test>
bool all_lines(std::string_view text, Test test) {
  while (!text.empty()) {
    const std::size_t end = text.find('\n');
    if (end == std::string_view::npos || !test(text.substr(0, end))) return false;
    text.remove_prefix(end + 1);
  }
  return true;
}

/// The cells of a line of CSV or TSV, with their quotes.
std::vector<std::string> cells_of(std::string_view line, char delimiter) {
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  for (const char c : line) {
    if (c == '"' && (cells.back().empty() || cells.back().starts_with('"'))) is_quoted = !is_quoted;
    if (c == delimiter && !is_quoted) {
      cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  return cells;
}

/// The first line, if it is short enough to be a header or a row.
std::string_view first_line(std::string_view text) {
  constexpr std::size_t kLongest = 64 << 20;
  return before(text.substr(0, kLongest), "\n");
}

/// If `columns` are a report's fields followed by tags, returns how many are tags. Output that --columns cut
/// down could be anyone's, so it counts only if `fresh_columns` are the same.
std::optional<std::size_t> count_tag_columns(const std::vector<std::string>& columns,
                                             const std::vector<std::string>& fresh_columns,
                                             const ReportFields& reports) {
  constexpr std::size_t kLeading = 4;
  std::optional<std::size_t> fewest;
  for (const std::vector<std::string>& fields : reports) {
    const auto is_field = [&](const std::string& name) { return std::ranges::count(fields, name) > 0; };
    const auto tags =
        static_cast<std::size_t>(std::find_if(columns.rbegin(), columns.rend(), is_field) - columns.rbegin());
    const std::size_t leading = std::min(kLeading, fields.size());
    const bool is_whole =
        leading > 0 && columns.size() >= leading &&
        std::ranges::equal(std::span(columns).first(leading), std::span(fields).first(leading)) &&
        std::ranges::all_of(std::span(columns).first(columns.size() - tags), is_field);
    if (is_whole || columns == fresh_columns) fewest = std::min(tags, fewest.value_or(tags));
  }
  return fewest;
}

// A tag is the same in every row. A last column that varies was added by someone, or shows that the file
// gathers the output of many commands, and either is worth keeping.

bool is_delimited_report(std::string_view file, std::string_view fresh, char delimiter,
                         const ReportFields& reports) {
  const std::string_view header = first_line(file);
  constexpr std::size_t kLongestHeader = 1 << 16;
  if (header.size() > kLongestHeader || header.size() == file.size()) return false;
  const std::vector<std::string> columns = cells_of(header, delimiter);
  const auto tags = count_tag_columns(columns, cells_of(first_line(fresh), delimiter), reports);
  if (!tags) return false;
  std::optional<std::vector<std::string>> tag_cells;
  return all_lines(file.substr(header.size() + 1), [&](std::string_view line) {
    std::vector<std::string> cells = cells_of(line, delimiter);
    if (cells.size() != columns.size() || line == header) return false;
    cells.erase(cells.begin(), cells.end() - static_cast<std::ptrdiff_t>(*tags));
    if (!tag_cells) tag_cells = cells;
    return cells == *tag_cells;
  });
}

/// Empty unless the line is a JSON object as `json_text` spells it.
std::vector<std::string> keys_of_row(std::string_view line) {
  const Json row = line.starts_with("{\"") ? try_parse_json(line).value_or(Json()) : Json();
  std::vector<std::string> keys;
  if (!row.is_object() || json_text(row) != line) return keys;
  for (const auto& item : row.items()) keys.push_back(item.key());
  return keys;
}

bool is_ndjson_report(std::string_view file, std::string_view fresh, const ReportFields& reports) {
  const std::string_view first = first_line(file);
  const std::vector<std::string> keys = keys_of_row(first);
  if (keys.empty()) return false;
  const auto tags = count_tag_columns(keys, keys_of_row(first_line(fresh)), reports);
  if (!tags) return false;
  const std::string start = "{" + json_text(keys.front()) + ":";
  const std::string_view end =
      *tags == 0 ? "}" : first.substr(first.rfind(json_text(keys[keys.size() - *tags]) + ":"));
  return all_lines(file,
                   [&](std::string_view line) { return line.starts_with(start) && line.ends_with(end); });
}

/// Other profilers write folded stacks too, so the outermost frame has to be one of ours: a method that
/// `fresh` has as well, or the usual name of one.
bool is_folded_report(std::string_view file, std::string_view fresh) {
  const auto frames_of = [](std::string_view line) { return line.substr(0, line.rfind(' ')); };
  std::set<std::string_view> our_roots = {"forward", "inference"};
  for (const std::string_view line : split_lines(fresh)) our_roots.insert(before(frames_of(line), ";"));
  bool has_our_root = false;
  std::string_view previous;
  const auto is_next_stack = [&](std::string_view line) {
    const std::string_view frames = frames_of(line);
    const bool is_sorted = previous < frames;
    previous = frames;
    has_our_root |= our_roots.contains(before(frames, ";"));
    return is_sorted && frames.size() + 1 < line.size() && all_digits(line.substr(frames.size() + 1));
  };
  return all_lines(file, is_next_stack) && has_our_root;
}

bool is_json_report(std::string_view file) {
  return file.starts_with(kJsonReportStart) && trim(file).ends_with("\n]}") &&
         !contains(file.substr(1), "\n" + std::string(kJsonReportStart));
}

bool is_trace_report(std::string_view file) {
  return consume(file, R"({"displayTimeUnit":"ns","traceEvents":[)") &&
         (trim(file) == "]}" || trim(file).starts_with(R"({"ph":"M","pid":1,"tid":0,"name":"process_name")"));
}

bool is_html_report(std::string_view file) {
  return file.starts_with("<!doctype html>") &&
         contains(file, R"(type="application/json">)" + std::string(kJsonReportStart));
}

bool is_pprof_report(std::string_view file) {
  constexpr std::size_t kGzipHeader = 10;
  return file.starts_with("\x1f\x8b") && file.size() > kGzipHeader &&
         file.substr(kGzipHeader).starts_with(kContainerComment);
}

}  // namespace

bool is_our_report(std::string_view file, Format format, std::string_view fresh,
                   const std::function<ReportFields()>& fields) {
  switch (format) {
    case Format::kTable: return kTableSignature.is_valid_in(file);
    case Format::kMarkdown: return kMarkdownSignature.is_valid_in(file);
    case Format::kJson: return is_json_report(file);
    case Format::kNdjson: return is_ndjson_report(file, fresh, fields());
    case Format::kCsv: return is_delimited_report(file, fresh, ',', fields());
    case Format::kTsv: return is_delimited_report(file, fresh, '\t', fields());
    case Format::kTrace: return is_trace_report(file);
    case Format::kFolded: return is_folded_report(file, fresh);
    case Format::kHtml: return is_html_report(file);
    case Format::kPprof: return is_pprof_report(file);
  }
  return false;
}

bool is_our_junit(std::string_view file) {
  return consume(file, R"(<?xml version="1.0" encoding="UTF-8"?>)") &&
         trim(file).starts_with(R"(<testsuites name="inspect )");
}

bool is_our_npz(std::string_view file) { return file.starts_with("PK") && file.ends_with(kContainerComment); }

}  // namespace etinspect
