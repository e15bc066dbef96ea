#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/warnings.h"
#include "link/location.h"
#include "model/timings.h"

namespace etinspect {

/// Whether a file of symbols belongs with the dumps.
struct FileFit {
  enum class State { kNotGiven, kFits, kFitsSomeRuns, kMismatch };

  State state = State::kNotGiven;
  /// Names the file and the reason, unless it fits.
  std::string complaint;

  [[nodiscard]] bool is_doubtful() const {
    return state == State::kFitsSomeRuns || state == State::kMismatch;
  }
};

/// Where in the model a run stopped.
struct FailureSite {
  std::optional<std::string> method;
  /// Null if the run logged none.
  std::optional<InstructionId> instruction;
  Location location;
  /// The location's, or else the name of the kernel that was logged.
  std::optional<std::string> op;
};

struct FailedRun {
  std::uint32_t dump = 0;
  /// Among its dump's inferences.
  std::size_t number = 0;
  FailureSite site;
};

/// Facts about the input. Warnings are written from them, and gates ask them.
struct Health {
  /// Positions among the dumps.
  using Dumps = std::set<std::uint32_t>;

  std::vector<FailedRun> failed_runs;
  Dumps dead_clocks;
  Dumps backward_clocks;
  /// They ran instructions through Method::step, which marks no inference.
  Dumps stepped;
  /// Console logs that end before they say what a tick is.
  Dumps unitless_logs;
  /// Those, and any other log that does not say.
  Dumps logs_without_unit;
  /// Console logs whose last session ends before its dump.
  Dumps cut_sessions;
  /// They hold inferences that are pooled with another method's.
  Dumps mixed_methods;
  /// Sessions of a console log that printed counters and no dump.
  Dumps counters_only;
  /// They hold no inference, or none that was selected.
  Dumps without_inference;
  /// The methods and phases that the selection left no run of.
  std::vector<std::string> unselected;
  /// The same for phases that were worked out, which the user may not know of.
  std::vector<std::string> unselected_phases;
  /// Each is a list of methods that fit the same runs.
  std::set<std::vector<std::string>> ambiguous_methods;
  /// Calls of methods that only return a constant.
  std::size_t constant_calls = 0;
  bool has_operator_events = true;
  bool has_execute_events = true;
  /// Logging intermediate values inflates the times.
  bool logged_values = false;
  FileFit record;
  FileFit program;
};

Warnings warnings_from(const Health& health, const Timings& timings);
/// Only those about a record or a program that does not belong.
Warnings warnings_of_fits(const Health& health);

// Sentences that a warning and a gate's refusal share.
/// Such as " at instruction 1: embedding in places (models.py:17)"; empty if nothing is known.
std::string describe(const FailureSite& site);
std::string describe(const FailedRun& run, const Timings& timings);
std::string describe_dead_clock(const Dump& dump);

}  // namespace etinspect
