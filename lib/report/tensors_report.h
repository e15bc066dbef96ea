#pragma once

#include "numerics/tensor_survey.h"
#include "report/report.h"

namespace etinspect {

/// One row per logged value.
Report tensors_report(const Profile& profile, const TensorSurvey& survey);
ReportSchema tensors_schema();

}  // namespace etinspect
