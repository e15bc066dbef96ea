#pragma once

#include <vector>

#include "model/timings.h"

namespace etinspect {

/// The `PyTorchObserver {...}` lines that ExecuTorch's language model runners print, in order.
std::vector<Generation> read_generations(const Bytes& log);

}  // namespace etinspect
