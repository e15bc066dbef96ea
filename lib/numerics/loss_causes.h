#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "numerics/value_comparison.h"

namespace etinspect {

/// Why a layer loses accuracy, and what to change in the export.
struct LossCause {
  /// Scripts match on it: "weight-scale", "loud-channel", "clipping", ...
  std::string_view code;
  std::string evidence;
  std::string cure;
};

/// Returns the likely causes of the accuracy that `row` loses, the most harmful first. `program` may be null;
/// the weights are then not examined.
std::vector<LossCause> explain_loss(const ComparedValue& row, const Program* program);

}  // namespace etinspect
