#pragma once

#include "model/recording.h"
#include "report/time/overview.h"
#include "time/rollup.h"

namespace etinspect {

/// Adds what the HTML page draws to the report's top-level fields. `lib/format/page/profile.js` reads it.
void add_page_data(Json& page, const Overview& overview, const RollUp& modules,
                   const MeasuredMemory& measured);

}  // namespace etinspect
