#include "cli/files/outputs.h"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "base/bytes.h"
#include "base/diagnostic_kinds.h"
#include "cli/option_needs.h"
#include "format/junit.h"
#include "format/signature.h"

namespace etinspect {
namespace {

bool shows_only_rows(const OutputOptions& options) {
  const Format format = options.format;
  return format == Format::kCsv || format == Format::kTsv || format == Format::kNdjson ||
         ((format == Format::kTable || format == Format::kMarkdown) && !options.selection.columns.empty());
}

/// JSON, the page and the tables hold a report's notes. A trace needs none, since it shows each run as it
/// was.
bool needs_notes_on_stderr(const OutputOptions& options) {
  return shows_only_rows(options) || options.format == Format::kFolded || options.format == Format::kPprof;
}

void print_diagnostics(std::ostream& err, std::string_view severity, const std::vector<Diagnostic>& list) {
  for (const Diagnostic& each : list)
    err << "inspect: " << severity << ": " << printable(each.message) << " [" << each.kind->code << "]\n";
}

}  // namespace

void Outputs::check_not_an_input(const std::string& path) const {
  std::error_code missing;
  const auto is_it = [&](const std::string& input) {
    return std::filesystem::equivalent(path, input, missing);
  };
  if (std::filesystem::is_regular_file(path, missing) && std::ranges::any_of(inputs_.paths(), is_it))
    fail("{}: is an input, and will not be overwritten", path);
}

void Outputs::write_file(const std::string& path, const OutputKind& kind,
                         const std::function<void(std::ostream&)>& write) {
  if (path == "-") fail("{} needs the name of a file, since the report goes to standard output", kind.name);
  check_not_an_input(path);
  OutputFile& file = files_.emplace_back(path);
  const auto has_same_target = [&](const OutputFile& other) { return other.target() == file.target(); };
  if (!file.is_stream() && std::ranges::count_if(files_, has_same_target) > 1)
    fail("{}: is named for two outputs", path);
  written_.insert(path);
  try {
    write(file.stream());
  } catch (const Error&) {
    // If the cause is a failed write, `close` throws a better message, with the file's name.
    file.close();
    throw;
  }
  file.close();
  if (std::error_code missing; !file.is_stream() && std::filesystem::exists(file.target(), missing))
    within(path, [&] { check_may_replace(Bytes::of_file(path).view(), file.content().view(), kind); });
}

void Outputs::apply_strict_and_ignore(Report& report) const {
  Diagnostics kept;
  for (const auto& [kind, message] : report.diagnostics.all()) {
    if (std::ranges::count(options_.ignored_warnings, kind->code) > 0) continue;
    if (options_.strict && kind->severity == Severity::kWarning)
      fail("{} [{}, an error under --strict]", message, kind->code);
    kept.add(*kind, message);
  }
  report.diagnostics = std::move(kept);
}

Diagnostics Outputs::notes_on_options(const Report& report) const {
  std::set<std::string> written = written_;
  written.insert({options_.path, options_.junit});
  Diagnostics notes;
  // One message for all, since only the first few messages of a code are kept.
  if (const auto unused = check_option_needs({parsed_, inputs_.use(), written, report}); !unused.empty())
    notes.add(coded("unused-option"), join(unused, ". "));
  return notes;
}

void Outputs::write_report_file(const Report& report, const View& view) {
  const Terminal plain = {.color = options_.color == ColorChoice::kAlways};
  write_file(options_.path, report_output(options_.format, report_fields_), [&](std::ostream& out) {
    if (options_.format != Format::kTable || files_.back().is_stream())
      return write_report(out, report, options_.format, options_.selection, view, plain);
    // Nothing else tells a text table from somebody's notes.
    std::ostringstream table;
    write_report(table, report, options_.format, options_.selection, view, plain);
    out << kTableSignature.signed_text(std::move(table).str());
  });
}

Outcome Outputs::emit(Report report, Outcome outcome) {
  report.diagnostics.add_all(inputs_.diagnostics());
  apply_strict_and_ignore(report);
  progress_.begin("writing");
  // Checking --samples and --stacks looks at the rows, which should not be built twice.
  if (!options_.extra_fields.empty()) report.rows = [rows = report.rows()] { return rows; };
  const Diagnostics on_options = notes_on_options(report);
  report.diagnostics.add_all(on_options);
  const std::vector<Diagnostic> printed_notes =
      needs_notes_on_stderr(options_) ? report.notes() : on_options.all();
  const std::vector<Diagnostic> printed_warnings = report.diagnostics.of(Severity::kWarning);

  View view{{options_.unit}, options_.extra_fields, options_.null_text};
  view.options.insert(view.options.end(), report.options.begin(), report.options.end());
  Terminal terminal = streams_.terminal;
  if (options_.color != ColorChoice::kAuto) terminal.color = options_.color == ColorChoice::kAlways;
  const auto print_report = [&](std::ostream& out) {
    write_report(out, report, options_.format, options_.selection, view, terminal);
  };
  const bool to_file = !options_.path.empty() && options_.path != "-";
  if (!options_.junit.empty())
    write_file(options_.junit, junit_output(), [&](std::ostream& out) { write_junit(out, report); });
  if (to_file) write_report_file(report, view);
  // A report is built in memory first, so that a failure prints nothing but its message. A trace is too
  // large.
  const bool is_streamed = !to_file && options_.format == Format::kTrace && report.timeline;
  std::ostringstream whole;
  if (!to_file && !is_streamed) print_report(whole);
  if (!is_streamed || terminal.width || !printed_warnings.empty() || !printed_notes.empty()) progress_.stop();

  // Files and warnings go before the report, since a reader such as `head` can end the program early.
  for (OutputFile& file : files_) file.commit();
  files_.clear();
  if (shows_only_rows(options_) && !options_.own_clock && report.omits_own_clock && report.omits_own_clock())
    streams_.err << "inspect: these rows are on the runtime's clock; --own-clock gives the GPU's or the "
                    "NPU's layers\n";
  print_diagnostics(streams_.err, "warning", printed_warnings);
  print_diagnostics(streams_.err, "note", printed_notes);
  if (is_streamed) print_report(streams_.out);
  streams_.out << std::move(whole).str();
  progress_.stop();
  if (streams_.exit != nullptr && streams_.out.flush()) streams_.exit(static_cast<int>(outcome));
  return outcome;
}

}  // namespace etinspect
