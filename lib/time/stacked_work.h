#pragma once

#include <string>
#include <vector>

#include "time/rollup.h"

namespace etinspect {

/// One box at the top of a flame graph.
struct StackedWork {
  const Work* work = nullptr;
  /// Below those of the method and the phase.
  std::vector<std::string> frames;
  /// The runtime's ticks per inference.
  double ticks = 0;
};

/// The group's mean latency, cut into stacks. A flame graph adds all its boxes, so a layer on a backend's own
/// clock is drawn inside the time that the runtime waited for it, under a frame that names the clock: at its
/// true length if that is a time and fits, else scaled to fill the wait.
std::vector<StackedWork> stacked_work(const Group& group, const RollUp& modules, const Timebase& timebase);

}  // namespace etinspect
