#pragma once

#include "report/time/overview.h"
#include "time/rollup.h"

namespace etinspect {

/// Gives a report about a recording its timeline, stacks and page. `modules` can fold and cut the stacks.
void add_pictures(Report& report, const Overview& overview, const RollUp& modules);

}  // namespace etinspect
