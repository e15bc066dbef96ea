#include "format/format.h"

#include "base/error.h"
#include "format/folded.h"
#include "format/html.h"
#include "format/machine.h"
#include "format/markdown.h"
#include "format/trace.h"

namespace etinspect {

void write_report(std::ostream& out, const Report& report, Format format, const Selection& selection,
                  const Terminal& terminal) {
  if (format >= Format::kTrace) {
    const std::string_view name = kFormatNames.at(static_cast<std::size_t>(format));
    const bool has_view = format == Format::kTrace    ? report.timeline != nullptr
                          : format == Format::kFolded ? report.stacks != nullptr
                                                      : report.page != nullptr;
    if (!has_view) fail("--format {} is not available for `inspect {}`", name, report.command);
    if (selection.chooses_anything())
      fail("--format {} shows everything; --sort, --top, --filter and --columns choose rows", name);
  }
  switch (format) {
    case Format::kTable: return write_for_terminal(out, select_sections(report, selection), terminal);
    case Format::kMarkdown: return write_markdown(out, select_sections(report, selection), report.warnings);
    case Format::kJson: return write_json(out, report, select_rows(report, selection).rows);
    case Format::kNdjson: return write_ndjson(out, select_rows(report, selection).rows);
    case Format::kCsv: return write_delimited(out, select_rows(report, selection), ',');
    case Format::kTsv: return write_delimited(out, select_rows(report, selection), '\t');
    case Format::kTrace: return write_trace(out, report);
    case Format::kFolded: return write_folded(out, report.stacks());
    case Format::kHtml: return write_html(out, report, selection.tags);
  }
}

}  // namespace etinspect
