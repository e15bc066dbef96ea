#pragma once

#include <optional>
#include <string>

#include "numerics/metrics.h"

namespace etinspect {

/// A slice of a result in which all elements are equal, though the expected result varies there. This happens
/// to a detector's scores when they share an int8 scale with its much larger box coordinates. The SNR of the
/// whole tensor does not show it.
struct ConstantSlice {
  /// As Python indexes it: "[:, 4, :]".
  std::string index;
  double value = 0;
  double expected_min = 0;
  double expected_max = 0;
  /// How many slices along the same axis are constant too, this one included.
  std::size_t count = 0;
};

/// Finds the first constant slice, trying the whole tensor and then each axis. The shapes must be equal.
std::optional<ConstantSlice> find_constant_slice(const Operand& actual, const Operand& expected);

}  // namespace etinspect
