#pragma once

#include "report/time/overview.h"
#include "table/selection.h"

namespace etinspect {

/// The rows of the TSV file that ExecuTorch's Python Inspector writes, in its order and its spelling.
Selected inspector_rows(const Overview& overview);

}  // namespace etinspect
