#pragma once

#include <functional>
#include <vector>

#include "report/time/overview.h"

namespace etinspect {

/// Adds a group's headline, a table for each backend's own clock, and last the runtime's with its caveats,
/// unless only the others are wanted. `table_of` gets null for the runtime's clock.
void add_clock_sections(const Overview& overview, const Group& group, std::vector<Section>& sections,
                        const std::function<Table(const OwnClock*)>& table_of);

/// What heads the runtime's table where it follows another clock's.
Line runtime_clock_title();

/// What heads it where --own-clock asked for another.
Line no_own_clock_note();

}  // namespace etinspect
