// Two times can be compared only if the same work was asked for, under the same conditions.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "link/profile.h"

namespace etinspect {

/// Null if no dump has a recording.json. Where folders were pooled, a condition is set only if none
/// contradicts it.
std::optional<Conditions> conditions_of(const Timings& timings);

/// The inputs' shapes in `runs`, each once and in order. Empty unless a recording states them for every run.
std::vector<InputShapes> distinct_shapes(const std::vector<SelectedRun>& runs);
/// Null unless all the runs had the same.
std::optional<InputShapes> common_shapes(const std::vector<SelectedRun>& runs);

}  // namespace etinspect
