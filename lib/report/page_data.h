#pragma once

#include "profile/rollup.h"
#include "report/overview.h"

namespace etinspect {

/// What the HTML page draws for a recording. `lib/format/page/profile.js` reads it.
Json page_data(const Overview& overview, const RollUp& modules);

/// The modules around a piece of work, outermost first, then its operator.
std::vector<std::string> frames_of(const Part& part, const RollUp& modules);

}  // namespace etinspect
