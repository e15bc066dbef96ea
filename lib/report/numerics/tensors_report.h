#pragma once

#include "numerics/tensor_survey.h"
#include "report/report.h"

namespace etinspect {

/// One row per logged value.
/// `undecided` says why a gate cannot pass even without a NaN, or is empty.
Report tensors_report(const Profile& profile, const std::vector<RunValues>& runs, const TensorSurvey& survey,
                      const std::string& undecided);
ReportSchema tensors_schema();

}  // namespace etinspect
