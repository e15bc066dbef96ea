#pragma once

#include "report/time/overview.h"
#include "time/tokens.h"

namespace etinspect {

/// One row per phase of a language model.
Report tokens_report(const Overview& overview, const TokenAnalysis& analysis);
ReportSchema tokens_schema();

}  // namespace etinspect
