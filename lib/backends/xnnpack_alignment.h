#pragma once

#include "backends/backend.h"

namespace etinspect {

/// Works out which node each XNNPACK kernel ran. A kernel stays unmatched unless only one answer is possible.
Alignment align_xnnpack(BackendEvents events, const Partition& partition);

}  // namespace etinspect
