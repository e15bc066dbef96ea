#pragma once

#include <functional>
#include <vector>

#include "report/time/overview.h"

namespace etinspect {

/// Adds a group's headline and a table for each of its tracks. The runtime's comes last, with its caveats,
/// and is left out under --own-clock.
void add_track_sections(const Overview& overview, const Group& group, std::vector<Section>& sections,
                        const std::function<Table(const Track&)>& table_of);

/// What heads the runtime's table where it follows another clock's.
Line runtime_clock_title();

/// What heads it where --own-clock asked for another.
Line no_own_clock_note();

}  // namespace etinspect
