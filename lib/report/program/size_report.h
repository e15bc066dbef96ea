#pragma once

#include <optional>

#include "program/sizes.h"
#include "report/report.h"

namespace etinspect {

/// One row per key of `by`, or of kind without one. Reads the weights that may be duplicates.
Report size_report(const FileSizes& sizes, const Diagnostics& diagnostics, std::optional<SizeBy> by);
ReportSchema size_schema();

}  // namespace etinspect
