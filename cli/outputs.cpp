#include "cli/outputs.h"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "format/junit.h"

namespace etinspect {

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
  const std::string normal = std::filesystem::absolute(path).lexically_normal();
  if (std::ranges::count(outputs_, normal) > 0 && !normal.starts_with("/dev/"))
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

void Outputs::emit(Report report) {
  settle_warnings(report);
  progress_.begin("writing");
  const bool to_file = !options_.path.empty() && options_.path != "-";
  View view{{options_.unit}, options_.extra_fields};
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
  // Warnings go first, so that they are seen even if a reader such as `head` ends the program early.
  for (const Warning& warning : report.warnings.all())
    streams_.err << "inspect: warning: " << printable(warning.message) << " [" << warning.code << "]\n";
  if (streams) write(streams_.out);
  streams_.out << whole.view();
  progress_.stop();
  for (OutputFile& file : files_) file.commit();
  files_.clear();
}

}  // namespace etinspect
