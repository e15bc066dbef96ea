#pragma once

#include <string>
#include <vector>

#include "time/rollup.h"

namespace etinspect {

/// One box at the top of a flame graph.
struct StackedWork {
  const Work* work = nullptr;
  /// The stack's frames, outermost first, without those for the method and the phase.
  std::vector<std::string> frames;
  /// The runtime's ticks per inference.
  double ticks = 0;
};

/// The group's mean latency, cut into the stacks of a flame graph.
/// A flame graph adds up all its boxes, so a layer timed in GPU time or NPU cycles must not add to the
/// latency. It is drawn inside the time that the runtime waited for it, under a frame that names its clock.
/// Layers keep their true length if they are times and fit in the wait: 3 ms on the GPU in a 5 ms wait leave
/// 2 ms to the wait. Otherwise they are scaled to fill the wait.
std::vector<StackedWork> stacked_work(const Group& group, const RollUp& modules, const Timebase& timebase);

}  // namespace etinspect
