#pragma once

#include <string>
#include <vector>

#include "load/tensors/npz_reader.h"
#include "numerics/metrics.h"
#include "numerics/values.h"

namespace etinspect {

struct ValueSide {
  const Profile& profile;
  const std::vector<RunValues>& runs;

  [[nodiscard]] const std::string& name() const { return profile.timings->dumps.front().name; }
};

/// Logged values, each with the value that it should equal.
struct Pairing {
  struct Pair {
    const RunValues* run;
    const LinkedValue* value;
    Operand actual;
    Operand expected;
  };
  struct Unmatched {
    /// Null for something that only the other side has.
    const LinkedValue* value = nullptr;
    std::string name;
    std::string reason;
    /// A result that should have been compared, so that a gate cannot pass without it.
    bool is_needed = false;
  };

  /// What the values are compared with, for messages.
  std::string against;
  /// In the order logged, and never empty.
  std::vector<Pair> pairs;
  std::vector<Unmatched> unmatched;
  Warnings warnings;
  /// On either side.
  bool has_failed_run = false;
  /// What `why_unmeasured` says of either side.
  std::string unmeasured;
};

// Each fails if nothing can be matched.

/// Each run's results, with the reference outputs of its test case.
Pairing pair_with_reference(const ValueSide& side);
/// The last run's values, by name; that of each method if the keys are `method/name`.
Pairing pair_with_archive(const ValueSide& side, const NpzReader& archive);
/// True if both sides are the same runs of the same files, which cannot differ.
bool is_same_recording(const ValueSide& side, const ValueSide& other);

/// Each run's values, by their origin in the model, with those of the other side's run of the same input.
Pairing pair_with_dump(const ValueSide& side, const ValueSide& other);

}  // namespace etinspect
