#pragma once

#include <optional>
#include <string>

#include "numerics/metrics.h"

namespace etinspect {

/// A part of a result that holds one number throughout, though the expected result varies there. A detector's
/// scores are such when they share an int8 scale with its boxes, and the SNR of the whole does not show it.
struct ConstantSlice {
  /// As Python indexes it: "[:, 4, :]".
  std::string index;
  double value = 0;
  double expected_min = 0;
  double expected_max = 0;
  /// How many slices along the same axis are constant too, this one included.
  std::size_t count = 0;
};

/// The shapes are equal.
std::optional<ConstantSlice> find_constant_slice(const Operand& actual, const Operand& expected);

}  // namespace etinspect
