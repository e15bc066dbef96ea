#pragma once

#include <iosfwd>

#include "report/report.h"

namespace etinspect {

/// Chrome trace JSON with one complete event per span, written as a stream.
void write_trace(std::ostream& out, const Report& report);

}  // namespace etinspect
