#pragma once

#include <vector>

#include "report/time/overview.h"

namespace etinspect {

/// What could mislead in this group's figures, and what to do about it.
std::vector<Line> caveats(const Overview& overview, const Group& group);

std::optional<Line> disturbance_line(const Overview& overview, const Group& group);

/// The top-level `notes`.
Diagnostics notes_on(const Overview& overview);

/// The same for the profile as a whole. With no inference, it says what there is instead.
Section closing_section(const Overview& overview);

}  // namespace etinspect
