#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "load/tensors/reference_values.h"
#include "numerics/pairing.h"

namespace etinspect {

/// Builds a pairing for one side's values.
class Pairer {
 public:
  Pairer(const ValueSide& side, std::string against);

  /// Fails unless the side's values can be compared. The constructor admits the first side.
  void admit(const ValueSide& side);

  void pair(const RunValues& run, const LinkedValue& value, const std::optional<Operand>& expected);
  /// For an expected value without a graph: integers of the same type are quantized the same way.
  void pair_plain(const RunValues& run, const LinkedValue& value, const Tensor& expected);
  void leave(const LinkedValue& value, std::string reason, bool is_needed = false);
  void leave_theirs(std::string name, std::string reason, bool is_needed = false);

  void warn_of_inputs(std::string_view sign);
  void compare_inputs(const TensorList& ours, const TensorList& theirs);

  /// Fails if nothing was paired.
  Pairing finish();

 private:
  const ValueSide& side_;
  Pairing pairing_;
};

/// Null if it is quantized with parameters that the graph does not hold.
std::optional<Operand> operand_of(const RunValues& run, const LinkedValue& value);
/// The method's inputs, where a delegate call happened to log them.
TensorList logged_inputs(const RunValues& run);
/// The same, or else the record's inputs for the first test case.
TensorList known_inputs(const RunValues& run, const TensorList& representative);
TensorList representative_inputs(const ValueSide& side);
/// False for a constant getter, and for a run whose results repeat those of `compared`, which may be null.
bool needs_comparing(const RunValues& run, const RunValues* compared);
bool has_same_bytes(const LinkedValue& a, const LinkedValue& b);
std::string why_unnamed(const RunValues& run);

}  // namespace etinspect
