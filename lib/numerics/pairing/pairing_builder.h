#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "numerics/pairing/pairing.h"

namespace etinspect {

/// Collects the pairs of one side's values, and those that stay unmatched.
class PairingBuilder {
 public:
  PairingBuilder(const ValueSide& side, std::string against);

  /// Takes over a side's warnings, and fails unless its values can be compared. The constructor does this
  /// for the first side.
  void add_side(const ValueSide& side);

  /// `expected` is null if it cannot be dequantized.
  void pair(const RunValues& run, const LinkedValue& value, const std::optional<Operand>& expected);
  /// As `pair`, for an expected tensor without quantization parameters. If it has the logged value's dtype,
  /// it is dequantized with the logged value's parameters.
  void pair_with_bare(const RunValues& run, const LinkedValue& value, const Tensor& expected);
  // Pass `is_needed` if a gate must not pass without comparing the value.
  void add_unmatched(const LinkedValue& value, std::string reason, bool is_needed = false);
  /// As above, for a whole run, or for something that only the other side has.
  void add_unmatched(std::string name, std::string reason, bool is_needed = false);

  /// Notes that the two sides had different inputs, which leaves a gate undecided. `sign` is the evidence.
  void note_different_inputs(const RunValues& run, std::string_view sign);
  void compare_inputs(const RunValues& run, const TensorList& ours, const TensorList& theirs);
  /// Compares the digest of the run's input file with the other side's.
  void compare_digests(const RunValues& run, std::string_view theirs);

  /// Fails if nothing was paired.
  Pairing finish();

 private:
  const ValueSide& side_;
  Pairing pairing_;
};

/// The ETRecord's inputs for the first test case; empty if it has none.
TensorList representative_inputs(const ValueSide& side);
/// A run's known inputs, and for the first test case the `representative` ones where it did not log them.
TensorList inputs_or_representative(const RunValues& run, const TensorList& representative);
/// Whether a gate must not pass while `run` has no partner. False if its method only returns a constant, or
/// if its results are byte for byte those of `compared`, a run that has a partner. `compared` may be null.
bool needs_comparing(const RunValues& run, const RunValues* compared);
bool has_same_bytes(const LinkedValue& a, const LinkedValue& b);
/// "run 3", or "the input cat".
std::string name_of(const RunValues& run);
std::string why_unnamed(const RunValues& run);

}  // namespace etinspect
