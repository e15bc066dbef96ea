#pragma once

#include <iosfwd>
#include <vector>

#include "report/report.h"

namespace etinspect {

/// `frame;frame;frame weight`, for flamegraph.pl and speedscope. Equal stacks are merged.
void write_folded(std::ostream& out, const std::vector<Stack>& stacks);

}  // namespace etinspect
