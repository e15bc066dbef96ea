// A rule is one file, one declaration here, and one entry in advice.cpp.
#pragma once

#include <vector>

#include "advice/subject.h"

namespace etinspect::advice {

using Findings = std::vector<Finding>;

using MethodRule = Findings(const Subject&);
MethodRule nothing_delegated, not_delegated, slow_kernel, layout_changes, conversions, many_partitions,
    cpu_fallback, cold_start;

using RecordingRule = Findings(const Consultation&);
RecordingRule grows_with_context, duplicate_weights;

/// Whether `nothing_delegated` applies, and so `not_delegated` does not.
bool needs_a_delegate(const Subject& subject);

}  // namespace etinspect::advice
