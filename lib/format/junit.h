#pragma once

#include <iosfwd>

#include "report/report.h"

namespace etinspect {

/// An undecided gate is written as an error, because CI systems count a skipped test as green.
void write_junit(std::ostream& out, const Report& report);

}  // namespace etinspect
