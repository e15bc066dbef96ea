#pragma once

#include "report/time/overview.h"
#include "time/tokens.h"

namespace etinspect {

/// One row per phase of a language model.
Report tokens_report(const Overview& overview, const TokenAnalysis& analysis);
/// The same from a runner's log, with no dump.
Report runner_tokens_report(const TokenAnalysis& analysis, const ReportOptions& options);
ReportSchema tokens_schema();

}  // namespace etinspect
