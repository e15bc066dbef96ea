#pragma once

#include <cstdint>
#include <optional>

#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "link/location.h"
#include "model/timings.h"

namespace etinspect {

/// Whether the ETRecord or the .pte belongs with the dumps.
struct FileFit {
  enum class State { kNotGiven, kFits, kFitsSomeRuns, kMismatch };

  State state = State::kNotGiven;
  /// Names the file and the reason, unless it fits.
  std::string complaint;
};

/// Where in the model a run stopped.
struct FailureSite {
  std::optional<std::string> method;
  /// Null if the run logged no instruction.
  std::optional<InstructionId> instruction;
  Location location;
  /// The location's operator, or else the name of the kernel that was logged.
  std::optional<std::string> op;
};

struct FailedRun {
  std::uint32_t dump = 0;
  /// The run's position among its dump's inferences.
  std::size_t number = 0;
  FailureSite site;
};

/// Facts about the input that reports show or depend on. What is wrong with it is in the profile's
/// diagnostics.
struct Health {
  std::vector<FailedRun> failed_runs;
  /// Calls of methods that only return a constant.
  std::size_t constant_calls = 0;
  bool has_operator_events = true;

  /// True if a run logged intermediate values, which inflates its times.
  bool logged_values = false;
  FileFit record;
  FileFit program;
};

/// Adds a diagnostic for each failed run, and for an ETRecord or .pte that does not belong with the dumps.
void diagnose(const Health& health, const Timings& timings, Diagnostics& diagnostics);

/// Such as " at instruction 1: embedding in places (models.py:17)"; empty if nothing is known.
std::string describe(const FailureSite& site);

}  // namespace etinspect
