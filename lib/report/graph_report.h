#pragma once

#include <vector>

#include "model/record.h"
#include "report/report.h"

namespace etinspect {

/// One row per node of `methods`, which belong to `record`.
Report graph_report(const EtRecord& record, const std::vector<const Method*>& methods,
                    const ReportOptions& options);

}  // namespace etinspect
