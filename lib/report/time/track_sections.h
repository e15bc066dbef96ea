#pragma once

#include <functional>
#include <vector>

#include "report/time/overview.h"

namespace etinspect {

/// Adds a group's headline and a table for each of its tracks. The runtime's table comes last, with the
/// caveats. --own-clock leaves it out, unless it is the only one.
void add_track_sections(const Overview& overview, const Group& group, std::vector<Section>& sections,
                        const std::function<Table(const Track&)>& table_of);

/// The title of the runtime's table when it follows a table of GPU time or NPU cycles.
Line runtime_clock_title();

/// The note above the runtime's table when --own-clock was given but no backend timed any layers on its own
/// clock.
Line no_own_clock_note();

}  // namespace etinspect
