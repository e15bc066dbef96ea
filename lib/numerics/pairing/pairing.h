// Pairs each logged value with the value that it should equal. In this folder, `side` and "our" refer
// to the build under test, whose values are `actual`. `other` and "their" refer to the reference,
// whose values are `expected`.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "load/tensors/npz_reader.h"
#include "numerics/metrics.h"
#include "numerics/values.h"

namespace etinspect {

/// The logged values of one build.
struct ValueSide {
  const Profile& profile;
  const std::vector<RunValues>& runs;

  [[nodiscard]] const std::string& name() const { return profile.timings->dumps.front().name; }
};

/// What is known about whether a run and its counterpart got the same arguments.
struct InputCheck {
  bool differ = false;
  /// True if the digests of all the arguments agree.
  bool all_equal = false;
  /// The positions of the inputs whose elements were compared.
  std::set<std::size_t> compared;

  [[nodiscard]] bool has_checked(std::size_t input) const { return all_equal || compared.contains(input); }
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
    /// True for a result that should have been compared. A gate cannot pass without it.
    bool is_needed = false;
  };

  /// What the values are compared with, for messages.
  std::string against;
  /// The .pte of the build under test. Null if it was not given.
  const Program* program = nullptr;
  /// In the order logged, and never empty.
  std::vector<Pair> pairs;
  std::vector<Unmatched> unmatched;
  std::map<const RunValues*, InputCheck> input_checks;
  // `diagnostics` and `undecided` cover both sides.
  Diagnostics diagnostics;

  /// Why a gate cannot pass, whatever the values are; empty if it can.
  std::string undecided;

  [[nodiscard]] const InputCheck& inputs_of(const RunValues& run) const;
  /// Drops the inner values. Fails if no result is left.
  void keep_only_results();
};

// Each `pair_with` function fails if nothing can be matched.

/// Pairs each run's results with the ETRecord's reference outputs for its test case.
Pairing pair_with_reference(const ValueSide& side);

/// Pairs the last run's values with the arrays of an .npz archive. If the keys are `method/name`, it takes
/// the last run of each method. The saved results of a set of inputs are paired too. `record` has the graphs
/// that the keys name; if it is null, the archive's own ETRecord is used, if any.
Pairing pair_with_archive(const ValueSide& side, const NpzReader& archive, const EtRecord* record);

/// Pairs each run's values with the same values in the other side's run of the same input.
Pairing pair_with_dump(const ValueSide& side, const ValueSide& other);

/// True if both sides are the same runs of the same files, which cannot differ.
bool is_same_recording(const ValueSide& side, const ValueSide& other);

}  // namespace etinspect
