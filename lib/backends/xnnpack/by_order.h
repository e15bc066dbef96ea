#pragma once

#include "backends/backend.h"

namespace etinspect::xnnpack {

/// Works out from the graph alone which node each kernel ran. A kernel stays unmatched unless only one answer
/// is possible.
Alignment align_by_order(BackendEvents events, const Partition& partition);

}  // namespace etinspect::xnnpack
