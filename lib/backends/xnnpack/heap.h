#pragma once

#include <optional>
#include <span>

#include "backends/backend.h"

namespace etinspect::xnnpack {

/// An estimate of what XNNPACK allocates to load and run a blob. Null if the blob could not be read.
std::optional<DelegateHeap> heap_of(const Delegate& delegate, std::span<const Weight> weights);

}  // namespace etinspect::xnnpack
