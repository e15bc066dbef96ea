#pragma once

#include <vector>

#include "report/time/overview.h"

namespace etinspect {

/// What could mislead in this group's figures, and what to do about it.
std::vector<Line> caveats(const Overview& overview, const Group& group);

/// Only the caveat about disturbed runs, for `inspect tokens`, which does not show the rest of `caveats`.
std::optional<Line> disturbance_line(const Overview& overview, const Group& group);

/// The notes for the top-level JSON field `notes`: prefill and decode runs that are pooled, disturbed runs,
/// and calls of constant methods.
Diagnostics notes_on(const Overview& overview);

/// The report's last section, with the caveats about the whole profile, such as failed runs. If no inference
/// completed, it says so and gives the load time.
Section closing_section(const Overview& overview);

}  // namespace etinspect
