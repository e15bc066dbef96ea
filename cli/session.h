#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "cli/options.h"
#include "cli/output_file.h"
#include "cli/progress.h"
#include "cli/run.h"
#include "numerics/values.h"

namespace etinspect {

/// A command's way in and out: it opens the inputs, and writes the outputs all or not at all.
class Session {
 public:
  Session(const Options& options, const Streams& streams);

  /// `-` is standard input. Errors name the file.
  Bytes read(const std::string& path);
  /// Each record is read once, however many sides use it.
  std::shared_ptr<const EtRecord> read_record(const std::string& path);
  /// The dumps and the record are read side by side.
  Profile read_profile(const Source& source);

  /// `debug_buffer` may be empty.
  std::vector<RunValues> read_values(const Profile& profile, const std::string& debug_buffer);

  /// Writes a file beside the report. It takes its place only when `emit` succeeds.
  void write_file(const std::string& path, const std::function<void(std::ostream&)>& write);
  /// Prints the warnings and the report.
  void emit(Report report);

 private:
  void check_not_an_input(const std::string& path) const;
  void settle_warnings(Report& report) const;

  const Options& options_;
  const Streams& streams_;
  Progress progress_;
  std::vector<std::string> inputs_;
  std::vector<std::string> outputs_;
  std::optional<Bytes> standard_input_;
  std::map<std::string, std::shared_ptr<const EtRecord>> records_;
  std::list<OutputFile> files_;
};

/// What messages call the file at `path`.
inline std::string input_name(const std::string& path) { return path == "-" ? "standard input" : path; }

}  // namespace etinspect
