#pragma once

#include "link/profile.h"

namespace etinspect {

/// Totals each row over the block's runs. Children that take longer than their parent are left out of the
/// sums, with a warning.
void settle_times(Block& block, Diagnostics& diagnostics);

}  // namespace etinspect
