#pragma once

#include "report/time/overview.h"

namespace etinspect {

/// Each piece of work under its modules, with its time, calls and MACs summed over the inferences.
SampleSet samples_of(const Overview& overview, const RollUp& modules);

}  // namespace etinspect
