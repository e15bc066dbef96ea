#pragma once

#include "model/recording.h"
#include "report/time/overview.h"
#include "time/tokens.h"

namespace etinspect {

/// Adds what `inspect advise`, `tokens` and `memory` answer, from those reports' own fields, so that a page
/// which is sent to a colleague holds it all. `lib/format/page/story.js` reads it.
void add_page_story(Json& page, const Overview& overview, const TokenAnalysis& tokens,
                    const MeasuredMemory& measured);

}  // namespace etinspect
