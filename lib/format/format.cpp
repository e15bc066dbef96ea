#include "format/format.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "format/folded.h"
#include "format/html.h"
#include "format/machine.h"
#include "format/markdown.h"
#include "format/pprof.h"
#include "format/trace.h"

namespace etinspect {

std::optional<Format> format_of_file_name(std::string_view path) {
  const std::string name = lower(path);
  constexpr auto kOtherEndings =
      std::to_array<std::pair<std::string_view, Format>>({{".htm", Format::kHtml},
                                                          {".pb.gz", Format::kPprof},
                                                          {".md", Format::kMarkdown},
                                                          {".jsonl", Format::kNdjson},
                                                          {"trace.json", Format::kTrace}});
  for (const auto& [ending, format] : kOtherEndings) {
    if (name.ends_with(ending)) return format;
  }
  const auto* found = std::ranges::find(kFormatNames, after_last(name, "."));
  if (!contains(name, ".") || found == kFormatNames.end()) return std::nullopt;
  return static_cast<Format>(found - kFormatNames.begin());
}

void write_report(std::ostream& out, const Report& report, Format format, const Selection& selection,
                  const View& view, const Terminal& terminal) {
  const Tables tables = {report.sections, report.table_link};
  const auto sections = [&] { return select_sections(tables, report.rows, selection, view); };
  const auto rows = [&] { return select_rows(report.rows(), selection, view, tables); };
  const auto require_picture = [&](bool is_available) {
    if (!is_available) fail("--format {} is not available for `inspect {}`", name_of(format), report.command);
    if (selection.chooses_anything())
      fail("--format {} shows everything; --sort, --top, --filter and --columns choose rows",
           name_of(format));
  };
  switch (format) {
    case Format::kTable: return write_for_terminal(out, sections(), view, terminal);
    case Format::kMarkdown: return write_markdown(out, report.title, sections(), view, report.diagnostics);
    case Format::kJson: return write_json(out, report, rows(), selection.columns);
    case Format::kNdjson: return write_ndjson(out, rows());
    case Format::kCsv: return write_delimited(out, rows(), ',');
    case Format::kTsv: return write_delimited(out, rows(), '\t');
    case Format::kTrace: require_picture(report.timeline != nullptr); return write_trace(out, report);
    case Format::kFolded:
      require_picture(report.stacks != nullptr);
      return write_folded(out, report.stacks());
    case Format::kHtml:
      require_picture(report.page != nullptr);
      return write_html(out, report, selection.tags);
    case Format::kPprof:
      require_picture(report.samples != nullptr);
      if (terminal.is_screen) fail("--format pprof is binary; write it to a file with -o profile.pb.gz");
      return write_pprof(out, report.samples());
  }
}

}  // namespace etinspect
