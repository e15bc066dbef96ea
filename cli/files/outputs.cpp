#include "cli/files/outputs.h"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "base/os.h"
#include "cli/files/overwrite_guard.h"
#include "format/junit.h"

namespace etinspect {
namespace {

/// The format that a file's name suggests.
std::optional<Format> format_of_name(const std::string& path) {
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
  if (!contains(name, ".") || found == kFormatNames.end() || *found == name_of(Format::kTable))
    return std::nullopt;
  return static_cast<Format>(found - kFormatNames.begin());
}

bool shows_only_rows(const OutputOptions& options) {
  const Format format = options.format;
  return format == Format::kCsv || format == Format::kTsv || format == Format::kNdjson ||
         ((format == Format::kTable || format == Format::kMarkdown) && !options.selection.columns.empty());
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

void Outputs::write_file(const std::string& path, const std::function<void(std::ostream&)>& write) {
  check_not_an_input(path);
  const std::string normal = std::filesystem::absolute(path).lexically_normal().string();
  if (std::ranges::count(outputs_, normal) > 0 && !normal.starts_with("/dev/") && !os::names_stream(path))
    fail("{}: is named for two outputs", path);
  outputs_.push_back(normal);
  OutputFile& file = files_.emplace_back(path);
  try {
    write(file.stream());
  } catch (const Error&) {
    // A failed write is the likelier cause, and this names the file.
    file.close();
    throw;
  }
  file.close();
  if (const std::optional<std::string> start = file.start()) refuse_to_replace_recording(path, *start);
}

void Outputs::settle_warnings(Report& report) const {
  Warnings kept;
  for (const Warning& warning : report.warnings.all()) {
    if (std::ranges::count(options_.ignored_warnings, warning.code) > 0) continue;
    if (options_.strict) fail("{} [{}, an error under --strict]", warning.message, warning.code);
    kept.add(warning.code, warning.message);
  }
  report.warnings = std::move(kept);
}

Outcome Outputs::emit(Report report, Outcome outcome) {
  settle_warnings(report);
  progress_.begin("writing");
  const bool to_file = !options_.path.empty() && options_.path != "-";
  View view{{options_.unit}, options_.extra_fields, options_.null_text};
  view.options.insert(view.options.end(), report.options.begin(), report.options.end());
  const auto write = [&](std::ostream& out) {
    write_report(out, report, options_.format, options_.selection, view,
                 to_file ? Terminal{} : streams_.terminal);
  };
  if (!options_.junit.empty())
    write_file(options_.junit, [&](std::ostream& out) { write_junit(out, report); });
  if (to_file) write_file(options_.path, write);
  // All but a trace is made whole first, so that a failure prints its one line and nothing else.
  const bool streams = !to_file && options_.format == Format::kTrace && report.timeline;
  std::ostringstream whole;
  if (!to_file && !streams) write(whole);
  if (!streams || streams_.terminal.width || !report.warnings.all().empty()) progress_.stop();
  // Files and warnings go first, since a reader such as `head` can end the program early.
  for (OutputFile& file : files_) file.commit();
  files_.clear();
  if (const std::optional<Format> meant = format_of_name(options_.path);
      meant && options_.format == Format::kTable)
    streams_.err << "inspect: " << printable(options_.path) << " holds the text table; did you mean --format "
                 << name_of(*meant) << "?\n";
  if (shows_only_rows(options_) && !options_.own_clock && report.omits_own_clock && report.omits_own_clock())
    streams_.err << "inspect: these rows are on the runtime's clock; --own-clock gives the GPU's or the "
                    "NPU's layers\n";
  for (const Warning& warning : report.warnings.all())
    streams_.err << "inspect: warning: " << printable(warning.message) << " [" << warning.code << "]\n";
  if (streams) write(streams_.out);
  streams_.out << std::move(whole).str();
  progress_.stop();
  if (streams_.exit != nullptr && streams_.out.flush()) streams_.exit(static_cast<int>(outcome));
  return outcome;
}

}  // namespace etinspect
