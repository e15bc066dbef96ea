#pragma once

// Times of the kernels in a branch, which only some runs execute. A plain median would hide them: it is 0 if
// fewer than half of the runs take the branch, however slow the branch gets.

#include <vector>

#include "time/groups.h"

namespace etinspect {

/// Whether the instructions of `sum` differ from run to run.
bool is_branch_work(const Group& group, const TimeSum& sum);

/// The fraction of the group's runs in which any instruction of `sum` ran.
double share_of_runs(const Group& group, const TimeSum& sum);

/// The typical time in each dump: the mean of the branches' medians, weighted by their runs.
std::vector<double> typical_per_dump(const Group& group, const Series& times);

/// `Group::typical`, counting only the runs that took its branch.
inline double typical_when_run(const Group& group, const TimeSum& sum) {
  return group.typical(sum) / share_of_runs(group, sum);
}

}  // namespace etinspect
