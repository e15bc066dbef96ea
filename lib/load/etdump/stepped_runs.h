#pragma once

#include "model/event.h"

namespace etinspect {

/// `Method::step` opens no run, so its events trail whichever load or inference came before.
struct SteppedRun {
  RunLog before;
  RunLog steps;
};

SteppedRun split_off_steps(const RunLog& log, const EventTable& events);

}  // namespace etinspect
