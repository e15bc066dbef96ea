#pragma once

#include "analyze/tensor_survey.h"
#include "report/report.h"

namespace etinspect {

/// One row per logged value.
Report tensors_report(const Recording& recording, const TensorSurvey& survey, const ReportOptions& options);

}  // namespace etinspect
