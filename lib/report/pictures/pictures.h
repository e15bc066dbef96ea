#pragma once

#include <string>
#include <vector>

#include "link/place/delegation.h"
#include "model/recording.h"
#include "report/time/overview.h"
#include "time/rollup.h"

namespace etinspect {

/// Gives a report about a recording its timeline, stacks and page. `modules` can fold and cut the stacks.
/// `measured` is what the recorder measured of the program's memory, if anything.
void add_pictures(Report& report, const Overview& overview, const RollUp& modules,
                  const MeasuredMemory& measured);

/// Gives the report about the ETRecord `file` a page, which has the graphs without times.
void add_graph_page(Report& report, const std::vector<Delegation>& methods, const std::string& file);

}  // namespace etinspect
