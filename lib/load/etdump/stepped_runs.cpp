#include "load/etdump/stepped_runs.h"

#include <algorithm>

namespace etinspect {

SteppedRun split_off_steps(const RunLog& log, const EventTable& events) {
  const auto closes_run = [&](const Occurrence& occurrence) {
    const Framework name = events[occurrence.event].framework;
    return name == Framework::kLoad || name == Framework::kInit || name == Framework::kExecute;
  };
  const auto first_step = std::find_if(log.occurrences.rbegin(), log.occurrences.rend(), closes_run).base();
  const auto boundary = static_cast<std::size_t>(first_step - log.occurrences.begin());
  SteppedRun parts{{log.name, log.bundled_input, {log.occurrences.begin(), first_step}},
                   {log.name, log.bundled_input, {first_step, log.occurrences.end()}}};
  (boundary > 0 ? parts.before : parts.steps).allocations = log.allocations;
  parts.steps.clock_stepped_back = log.clock_stepped_back;
  for (LoggedValue value : log.values) {
    // An inference's results are logged after its end.
    const bool is_before = value.position < boundary || (value.position == boundary && !value.instruction);
    if (!is_before) value.position -= boundary;
    (is_before ? parts.before : parts.steps).values.push_back(std::move(value));
  }
  return parts;
}

}  // namespace etinspect
