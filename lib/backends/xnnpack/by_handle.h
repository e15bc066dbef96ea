#pragma once

#include "backends/backend.h"

namespace etinspect::xnnpack {

/// Finds each kernel's graph nodes through the debug handle of its node in the blob. A blob node without a
/// handle takes the answer in `by_order`.
Alignment align_by_handle(const Partition& partition, const Alignment& by_order);

/// Finds the graph nodes behind each node of the blob. It needs no ETDump.
Alignment align_compiled(const Partition& partition, const Delegate& delegate);

/// Whether the partition has each of the blob's convolutions and matrix products, in its size and precision.
bool may_compile_to(const Partition& partition, const Delegate& delegate);

}  // namespace etinspect::xnnpack
