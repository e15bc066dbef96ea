#pragma once

#include <vector>

#include "numerics/values.h"
#include "report/display.h"
#include "report/fields.h"

namespace etinspect {

/// The fields that say which value a row is about, from `run` to `shape`.
Fields value_fields(const RunValues& run, const LinkedValue& value, bool with_stack);

/// The `name` column, which marks inputs and stands in for a missing name.
TableColumn value_name_column();

/// Says where something went wrong: at one line, or only "somewhere in these N nodes" if `suspects` do not
/// all come from one operator.
std::vector<Line> blame_lines(const std::vector<const Node*>& suspects);

}  // namespace etinspect
