#pragma once

#include <iosfwd>

#include "report/report.h"

namespace etinspect {

/// A gzipped profile.proto, as pprof and speedscope read it.
void write_pprof(std::ostream& out, const SampleSet& profile);

}  // namespace etinspect
