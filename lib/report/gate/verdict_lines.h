#pragma once

#include <string>
#include <vector>

#include "gate/diff/diff.h"
#include "report/report.h"

namespace etinspect {

/// "5.46 ms → 7.54 ms (+38.1%)"
std::string from_to(const Comparison& times, Unit unit, const Figures& figures);
std::string p_text(double p);

/// What found the change, or why there is no verdict, in sentences.
std::vector<std::string> reasons_for(const DiffTotal& total, const DiffOptions& asked);

/// The heading of a pull-request comment.
std::string verdict_title(const Diff& diff);

/// Each total's verdict and the evidence for it, in words.
Section verdict_section(const Diff& diff, const DiffOptions& asked, const Figures& figures);
/// The same for JUnit.
std::vector<TestCase> verdict_tests(const Diff& diff, const DiffOptions& asked, const Figures& figures);

}  // namespace etinspect
