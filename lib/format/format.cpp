#include "format/format.h"

#include "base/error.h"
#include "format/folded.h"
#include "format/html.h"
#include "format/machine.h"
#include "format/markdown.h"
#include "format/pprof.h"
#include "format/trace.h"

namespace etinspect {

void write_report(std::ostream& out, const Report& report, Format format, const Selection& selection,
                  const View& view, const Terminal& terminal) {
  const auto sections = [&] { return select_sections(report.sections, report.rows, selection, view); };
  const auto rows = [&] { return select_rows(report.rows(), selection, view); };
  const auto require_picture = [&](bool is_available) {
    if (!is_available) fail("--format {} is not available for `inspect {}`", name_of(format), report.command);
    if (selection.chooses_anything())
      fail("--format {} shows everything; --sort, --top, --filter and --columns choose rows",
           name_of(format));
  };
  switch (format) {
    case Format::kTable: return write_for_terminal(out, sections(), view, terminal);
    case Format::kMarkdown: return write_markdown(out, sections(), view, report.warnings);
    case Format::kJson: return write_json(out, report, selection, view);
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
