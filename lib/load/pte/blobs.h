#pragma once

#include "load/pte/weight_table.h"

namespace etinspect {

/// Adds what the backend's reader finds in `delegate.blob`. Without a reader, or in a layout that is newer
/// than its reader, the blob stays opaque. Fails if it is damaged.
void read_blob(Delegate& delegate, WeightTable& weights);

// The readers: one file each, and one line in blobs.cpp.
void read_xnnpack_blob(Delegate& delegate, WeightTable& weights);

}  // namespace etinspect
