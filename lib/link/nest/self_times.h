#pragma once

#include "link/profile.h"

namespace etinspect {

/// Totals each row over the block's runs. Children that outlast their parent leave the sum, with a warning.
void settle_times(Block& block, Warnings& warnings);

}  // namespace etinspect
