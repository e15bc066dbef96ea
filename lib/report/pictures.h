#pragma once

#include "profile/rollup.h"
#include "report/overview.h"

namespace etinspect {

/// Gives a report about a recording its timeline, stacks and page. `modules` can fold and cut the stacks.
void add_pictures(Report& report, const Overview& overview, const RollUp& modules);

}  // namespace etinspect
