#pragma once

#include <functional>
#include <list>
#include <ostream>
#include <string>
#include <vector>

#include "cli/files/inputs.h"
#include "cli/files/output_file.h"
#include "cli/run.h"

namespace etinspect {

/// A command's way out: it writes its outputs all or not at all.
class Outputs {
 public:
  Outputs(const OutputOptions& options, const Streams& streams, const Inputs& inputs, Progress& progress)
      : options_(options), streams_(streams), inputs_(inputs), progress_(progress) {}

  /// Writes a file beside the report. It takes its place only when `emit` succeeds.
  void write_file(const std::string& path, const std::function<void(std::ostream&)>& write);
  /// Prints the warnings and the report, as a command's last act. Returns `outcome`, if the process goes on.
  [[nodiscard]] Outcome emit(Report report, Outcome outcome = Outcome::kPassed);

 private:
  void check_not_an_input(const std::string& path) const;
  void settle_warnings(Report& report) const;

  const OutputOptions& options_;
  const Streams& streams_;
  const Inputs& inputs_;
  Progress& progress_;
  std::vector<std::string> outputs_;
  std::list<OutputFile> files_;
};

}  // namespace etinspect
