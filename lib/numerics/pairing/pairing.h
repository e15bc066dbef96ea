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
  /// Of the side that is judged. Null if it was not given.
  const Program* program = nullptr;
  /// In the order logged, and never empty.
  std::vector<Pair> pairs;
  std::vector<Unmatched> unmatched;
  std::map<const RunValues*, InputCheck> input_checks;
  // These are of both sides.
  Diagnostics diagnostics;

  /// Why a gate cannot pass, whatever the values are; empty if it can.
  std::string undecided;

  [[nodiscard]] const InputCheck& inputs_of(const RunValues& run) const;
  /// Drops the inner values. Fails if no result is left.
  void keep_only_results();
};

// Each `pair_with` function fails if nothing can be matched.

/// Each run's results, with the ETRecord's reference outputs for its test case.
Pairing pair_with_reference(const ValueSide& side);

/// The last run's values, or that of each method if the keys are `method/name`, and the results of a set of
/// inputs. `record` has the graphs that the keys name. If it is null, the archive's own is used, if any.
Pairing pair_with_archive(const ValueSide& side, const NpzReader& archive, const EtRecord* record);

/// Each run's values, with the same values in the other side's run of the same input.
Pairing pair_with_dump(const ValueSide& side, const ValueSide& other);

/// True if both sides are the same runs of the same files, which cannot differ.
bool is_same_recording(const ValueSide& side, const ValueSide& other);

}  // namespace etinspect
