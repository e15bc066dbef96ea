#pragma once

#include <functional>
#include <list>
#include <ostream>
#include <set>
#include <string>
#include <vector>

#include "cli/files/inputs.h"
#include "cli/files/output_file.h"
#include "cli/files/overwrite_guard.h"
#include "cli/run.h"

namespace etinspect {

/// Writes everything that a command puts out. If the command fails, none of its files is changed.
class Outputs {
 public:
  /// `report_fields` lets it recognize an earlier CSV, TSV or NDJSON report of any command.
  Outputs(const ParsedOptions& options, const Streams& streams, const Inputs& inputs, Progress& progress,
          std::function<ReportFields()> report_fields)
      : parsed_(options),
        options_(options.output),
        streams_(streams),
        inputs_(inputs),
        progress_(progress),
        report_fields_(std::move(report_fields)) {}

  /// Writes a file other than the report, such as a budget. It appears at `path` only when `emit` succeeds.
  /// Fails if a file is there that is not an earlier output of this `kind`.
  void write_file(const std::string& path, const OutputKind& kind,
                  const std::function<void(std::ostream&)>& write);
  /// Checks that each option took effect, then writes the warnings and the report. A command calls it last.
  /// Returns `outcome`, unless `Streams::exit` ends the process.
  [[nodiscard]] Outcome emit(Report report, Outcome outcome = Outcome::kPassed);

 private:
  void check_not_an_input(const std::string& path) const;
  void apply_strict_and_ignore(Report& report) const;
  [[nodiscard]] Diagnostics notes_on_options(const Report& report) const;
  void write_report_file(const Report& report, const View& view);

  const ParsedOptions& parsed_;
  const OutputOptions& options_;
  const Streams& streams_;
  const Inputs& inputs_;
  Progress& progress_;
  std::function<ReportFields()> report_fields_;
  /// As the user spelled them.
  std::set<std::string> written_;
  std::list<OutputFile> files_;
};

}  // namespace etinspect
