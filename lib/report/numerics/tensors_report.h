#pragma once

#include "numerics/tensor_survey.h"
#include "report/report.h"

namespace etinspect {

/// One row per logged value. `why_undecided` is the reason why --fail-on-nan cannot pass even if no NaN is
/// found, or empty if there is no such reason.
Report tensors_report(const Profile& profile, const std::vector<RunValues>& runs, const TensorSurvey& survey,
                      const std::string& why_undecided);
ReportSchema tensors_schema();

}  // namespace etinspect
