// Steps in single layers, among recordings that were not made in pairs. A machine that is a few percent
// slower on one day hides a step of that size in the total. But it slows all layers alike, and a commit
// seldom does.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "gate/trend/trend.h"

namespace etinspect {

/// For each row, the layer that moved most against the row before, among those that moved far more than they
/// usually do and by `least_change` of the whole time. A series that is too short to show what is usual has
/// none.
std::vector<std::optional<LayerStep>> find_layer_steps(std::span<const TrendRow> rows, double least_change);

}  // namespace etinspect
