#include "cli/session.h"

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "format/junit.h"
#include "load/container/dump_file.h"
#include "load/etdump/timings_loader.h"
#include "load/etrecord/record_loader.h"

namespace etinspect {
namespace {

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code missing;
  return std::filesystem::is_regular_file(a, missing) && std::filesystem::equivalent(a, b, missing);
}

}  // namespace

Session::Session(const Options& options, const Streams& streams)
    : options_(options), streams_(streams), progress_(streams.shows_progress ? &streams.err : nullptr) {}

Bytes Session::read(const std::string& path) {
  inputs_.push_back(path == "-" ? "/dev/stdin" : path);
  return within(input_name(path), [&] {
    if (path != "-") return Bytes::of_file(path);
    if (!standard_input_) standard_input_ = Bytes::of_stream(streams_.in);
    return *standard_input_;
  });
}

std::shared_ptr<const EtRecord> Session::read_record(const std::string& path) {
  std::shared_ptr<const EtRecord>& record = records_[path];
  if (!record)
    record = std::make_shared<const EtRecord>(load_record(input_name(path), read(path), options_.graph));
  return record;
}

Profile Session::read_profile(const Source& source) {
  if (source.dumps.empty()) fail("which dump? Name an ETDump file, or - for standard input");
  if (source.record.empty() && !options_.graph.empty()) fail("--graph needs --etrecord");
  progress_.begin("reading");
  std::vector<Dump> dumps;
  std::size_t bytes = 0;
  for (const std::string& path : source.dumps) {
    const Bytes file = read(path);
    for (Dump& dump : unwrap_dumps(input_name(path), file)) {
      bytes += dump.bytes.size();
      dumps.push_back(std::move(dump));
    }
    if (source.dumps.size() > 1) file.release_pages();
  }
  std::shared_ptr<const Timings> timings;
  std::shared_ptr<const EtRecord> record;
  constexpr std::size_t kBytesWorthAThread = 500'000;
  parallel_for(source.record.empty() ? 1 : 2, worker_count(bytes, kBytesWorthAThread), [&](std::size_t task) {
    if (task == 0)
      timings = std::make_shared<const Timings>(
          load_timings(std::move(dumps), [&](double done) { progress_.advance_to(done); }));
    if (task == 1) record = read_record(source.record);
  });
  progress_.begin("analyzing");
  LinkOptions link_options = options_.link;
  if (source.runs) link_options.selection.runs = *source.runs;
  return link(std::move(timings), std::move(record), link_options);
}

std::vector<RunValues> Session::read_values(const Profile& profile, const std::string& debug_buffer) {
  if (debug_buffer.empty()) return link_values(profile, std::nullopt);
  const std::string name = input_name(debug_buffer);
  const Bytes file = read(debug_buffer);
  return link_values(profile, DebugBuffer{name, within(name, [&] { return unwrap_debug_buffer(file); })});
}

void Session::check_not_an_input(const std::string& path) const {
  // A file that was named but not needed is an input all the same.
  const bool is_input =
      is_same_file(path, options_.debug_buffer) ||
      std::ranges::any_of(inputs_, [&](const std::string& input) { return is_same_file(path, input); });
  if (is_input) fail("{}: is an input, and will not be overwritten", path);
}

void Session::write_file(const std::string& path, const std::function<void(std::ostream&)>& write) {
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

void Session::settle_warnings(Report& report) const {
  Warnings kept;
  for (const Warning& warning : report.warnings.all()) {
    if (std::ranges::count(options_.ignored_warnings, warning.code) > 0) continue;
    if (options_.strict) fail("{} [{}, an error under --strict]", warning.message, warning.code);
    kept.add(warning.code, warning.message);
  }
  report.warnings = std::move(kept);
}

void Session::emit(Report report) {
  settle_warnings(report);
  progress_.begin("writing");
  const bool to_file = !options_.output.empty() && options_.output != "-";
  const auto write = [&](std::ostream& out) {
    write_report(out, report, options_.format, options_.selection, to_file ? Terminal{} : streams_.terminal);
  };
  if (!options_.junit.empty())
    write_file(options_.junit, [&](std::ostream& out) { write_junit(out, report); });
  if (to_file) write_file(options_.output, write);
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
