#pragma once

#include <string>
#include <vector>

#include "profile/groups.h"

namespace etinspect {

struct Part {
  const Block* block = nullptr;
  const Row* row = nullptr;
};

/// Rows whose self times are taken together. Figures are means per inference, in ticks.
struct Bucket {
  std::string key;
  /// False for time that has no such key; its key is then in parentheses.
  bool is_symbol = true;
  std::vector<Part> parts;
  double self = 0;
  double calls = 0;
  /// With submodules, in a roll-up by module.
  double total = 0;
};

/// Fills in `self` and `calls` from the parts.
void total_up(Bucket& bucket, const Group& group);

/// The bucket's time in each run of `group`; 0 where it did not occur.
std::vector<double> ticks_per_run(const Bucket& bucket, const Group& group);

/// The group's time cut into pieces of work, in execution order: a kernel with its OPERATOR_CALL, a
/// backend's event, what a delegate call leaves, and the runtime. The first part of each names it.
std::vector<Bucket> pieces_of_work(const Group& group);

/// The events that backends timed on clocks of their own, one bucket each. They are in no sum.
std::vector<Bucket> own_clock_events(const Group& group);

/// The symbol that stands for `part`: its own, or that of the delegate call around a backend's event.
const Symbol& nearest_symbol(const Part& part);

/// An inference without operator events, whose own time is its kernels' as well as the runtime's.
inline bool is_unprofiled(const Row& row) {
  return row.kind == Kind::kMethod && row.reading.remark != Remark::kNone;
}

inline bool is_runtime(const Row& row) {
  return (row.kind == Kind::kMethod && !is_unprofiled(row)) || row.kind == Kind::kControl;
}

/// An event's name without what only numbers or wraps it: "addmm.out", "Convolution (NHWC, F32) IGEMM".
std::string plain_name(const Row& row);

}  // namespace etinspect
