#include "time/track_measure.h"

#include <fmt/format.h>

namespace etinspect {

std::string TrackMeasure::title() const {
  if (is_runtime()) return "runtime";
  if (counter) return *counter;
  return device ? std::string(name_of(*device)) : backend.value_or("backend");
}

std::string TrackMeasure::description() const {
  if (counter) return "by the counter " + *counter;
  return fmt::format("on {}{}'s clock", device || !backend ? "the " : "", title());
}

std::optional<double> TrackMeasure::nanoseconds_per_tick(const Timebase& timebase) const {
  if (is_runtime()) return timebase.nanoseconds_per_tick();
  return is_time(*unit) ? std::optional(nanoseconds_in(*unit)) : std::nullopt;
}

TrackMeasure measure_of(const Row& row) {
  if (!row.reading.own_unit) return {};
  return {.unit = row.reading.own_unit, .backend = row.location.backend, .device = row.reading.device};
}

}  // namespace etinspect
