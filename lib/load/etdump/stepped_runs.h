#pragma once

#include "model/event.h"

namespace etinspect {

/// `Method::step` does not start a new run in the dump, so its events are appended to the load or inference
/// before it. This is such a run, split in two.
struct SteppedRun {
  RunLog before;
  RunLog steps;
};

SteppedRun split_off_steps(const RunLog& log, const EventTable& events);

}  // namespace etinspect
