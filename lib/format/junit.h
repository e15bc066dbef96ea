#pragma once

#include <iosfwd>

#include "report/report.h"

namespace etinspect {

/// What could not be decided is an error, not a skip, since CI systems count a skip as green.
void write_junit(std::ostream& out, const Report& report);

}  // namespace etinspect
