#include "link/nest/time_nesting.h"

#include <algorithm>

#include "base/limits.h"

namespace etinspect {
namespace {

struct EventSpan {
  Ticks start = 0;
  Ticks ticks = 0;
  std::size_t event = 0;

  [[nodiscard]] bool holds(const EventSpan& inner) const {
    const Ticks into = inner.start - start;
    const bool is_boundary_mark = inner.ticks == 0 && into == 0;
    return !is_boundary_mark && into < ticks && inner.ticks <= ticks - into;
  }
};

/// The column's occurrences, timed from the host's first start, so that a 32-bit counter that wraps does not
/// reorder them.
std::vector<EventSpan> spans_of(const Column& column, const Column* host, std::size_t event) {
  std::vector<EventSpan> spans;
  const auto add = [&](Ticks stamp, Ticks ticks) {
    const auto start = host != nullptr ? ticks_between(host->first_start, stamp) : stamp;
    if (start) spans.push_back({*start, ticks, event});
    return start.has_value();
  };
  if (!add(column.first_start, column.first_ticks)) return {};
  for (const auto& [start, ticks] : column.first_repeats) add(start, ticks);
  return spans;
}

bool lies_in(const EventSpan& span, const std::vector<EventSpan>& hosts) {
  const auto next = std::ranges::upper_bound(hosts, span.start, {}, &EventSpan::start);
  if (next == hosts.begin()) return false;
  const EventSpan& host = *std::prev(next);
  const Ticks into = span.start - host.start;
  return into <= host.ticks && span.ticks <= host.ticks - into;
}

}  // namespace

std::vector<Reading> read_by_time(const std::vector<const Column*>& events, const Column* host) {
  std::vector<Reading> readings(events.size());
  std::vector<EventSpan> hosts = host != nullptr ? spans_of(*host, host, 0) : std::vector<EventSpan>();
  std::ranges::sort(hosts, {}, &EventSpan::start);
  std::vector<EventSpan> spans;
  for (std::size_t i = 0; i < events.size(); ++i) {
    const std::vector<EventSpan> own = spans_of(*events[i], host, i);
    if (host == nullptr || (!own.empty() && lies_in(own.front(), hosts))) {
      spans.insert(spans.end(), own.begin(), own.end());
    } else {
      readings[i].own_unit = Unit::kTicks;
    }
  }
  // Of two equal spans, the one that was logged later is the parent.
  std::ranges::sort(spans, [](const EventSpan& a, const EventSpan& b) {
    return std::tie(a.start, b.ticks, b.event) < std::tie(b.start, a.ticks, a.event);
  });
  std::vector<bool> placed(events.size());
  std::vector<EventSpan> open;
  for (const EventSpan& span : spans) {
    const auto outer =
        std::find_if(open.rbegin(), open.rend(), [&](const EventSpan& each) { return each.holds(span); });
    const auto parent = outer == open.rend() ? std::nullopt : std::optional(outer->event);
    Reading& reading = readings[span.event];
    if (!placed[span.event]) {
      placed[span.event] = true;
      reading.parent = parent;
    } else if (reading.parent != parent && span.ticks > 0) {
      reading.parent.reset();
      reading.overlaps = true;
    }
    if (span.ticks == 0) continue;
    open.erase(outer.base(), open.end());
    if (open.size() < limits::kNesting) open.push_back(span);
  }
  return readings;
}

}  // namespace etinspect
