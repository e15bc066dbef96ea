#include "time/timeline.h"

#include <algorithm>

#include "time/loads.h"

namespace etinspect {
namespace {

class SpanPlacer {
 public:
  explicit SpanPlacer(const Profile& profile) : profile_(profile), rows_by_event_(profile.blocks.size()) {}

  std::span<const PlacedSpan> place(const SelectedRun& run, const RunLog& log) {
    const Block& block = profile_.blocks[run.block];
    if (std::exchange(dump_, run.run->dump) != run.run->dump) clock_ = {};
    if (rows_by_event_[run.block].empty()) rows_by_event_[run.block] = block.rows_by_event();
    rows_.clear();
    spans_.clear();
    for (const Occurrence& occurrence : log.occurrences) {
      const std::size_t row = rows_.emplace_back(rows_by_event_[run.block].at(occurrence.event));
      spans_.push_back(
          {row, 0, static_cast<double>(occurrence.ticks), occurrence.ticks, occurrence.metadata});
    }
    place_runtime_events(block, log);
    if (std::ranges::any_of(block.rows, [](const Row& row) { return row.kind == Kind::kBackend; }))
      place_backend_events(block, log);
    // Events are logged when they end, so children come before parents. Reverse them, so that the stable sort
    // puts a parent before a child with the same start.
    std::ranges::reverse(spans_);
    std::ranges::stable_sort(spans_, {}, &PlacedSpan::start);
    return spans_;
  }

 private:
  struct Clock {
    std::optional<Ticks> first_end;
    /// Where the dump's time axis starts, relative to `first_end`.
    std::optional<double> origin;
    Ticks last_end = 0;
    Ticks wraps = 0;
  };

  /// The runtime logs an event when it ends, so its end stamps only go back when the counter wraps.
  void place_runtime_events(const Block& block, const RunLog& log) {
    for (std::size_t i = 0; i < spans_.size(); ++i) {
      if (block.rows[rows_[i]].kind == Kind::kBackend) continue;
      const Occurrence& occurrence = log.occurrences[i];
      const Ticks end = occurrence.end;
      if (end < clock_.last_end && clock_.last_end < kCounterPeriod && occurrence.start < kCounterPeriod)
        clock_.wraps += kCounterPeriod;
      clock_.last_end = end;
      if (!clock_.first_end) clock_.first_end = end;
      // Stamps since 1970 are too large for a double, so they are made relative while they are integers.
      spans_[i].start = static_cast<double>(
          static_cast<std::int64_t>(end + clock_.wraps - *clock_.first_end - occurrence.ticks));
    }
    if (!clock_.origin && !spans_.empty())
      clock_.origin = std::ranges::min(spans_, {}, &PlacedSpan::start).start;
    for (PlacedSpan& span : spans_) span.start = std::max(span.start - clock_.origin.value_or(0), 0.0);
  }

  void place_backend_events(const Block& block, const RunLog& log) {
    const std::vector<std::optional<std::size_t>> parents = enclosing_occurrences(block, rows_);
    std::map<std::pair<std::optional<std::size_t>, std::optional<Unit>>, std::vector<std::size_t>>
        by_call_and_unit;
    for (std::size_t i = 0; i < spans_.size(); ++i) {
      if (block.rows[rows_[i]].kind != Kind::kBackend) continue;
      std::optional<std::size_t> call = parents[i];
      while (call && block.rows[rows_[*call]].kind == Kind::kBackend) call = parents[*call];
      by_call_and_unit[{call, block.rows[rows_[i]].reading.own_unit}].push_back(i);
    }
    for (const auto& [key, members] : by_call_and_unit) {
      const auto& [call, unit] = key;
      const auto offset_in_call = [&, &host = log.occurrences[call.value_or(0)]](std::size_t i) {
        const std::optional<Ticks> offset = ticks_between(host.start, log.occurrences[i].start);
        return offset && *offset <= host.ticks ? offset : std::nullopt;
      };
      if (call && !unit &&
          std::ranges::all_of(members, [&](std::size_t i) { return offset_in_call(i).has_value(); })) {
        for (const std::size_t i : members)
          spans_[i].start = spans_[*call].start + static_cast<double>(offset_in_call(i).value_or(0));
      } else {
        place_at_call(block, log, members, call, unit);
      }
    }
  }

  void place_at_call(const Block& block, const RunLog& log, const std::vector<std::size_t>& members,
                     std::optional<std::size_t> call, std::optional<Unit> unit) {
    const auto stamp_of = [&](std::size_t i) { return log.occurrences[i].start; };
    const Ticks least = stamp_of(std::ranges::min(members, {}, stamp_of));
    const Ticks most = stamp_of(std::ranges::max(members, {}, stamp_of));
    const bool wrapped = most < kCounterPeriod && most - least > kCounterPeriod / 2;
    const Ticks first = wrapped ? stamp_of(members.front()) : least;
    double next = 0;
    double extent = 0;
    for (const std::size_t i : members) {
      const Reading& reading = block.rows[rows_[i]].reading;
      // If the backend logged durations without timestamps, lay them end to end. A total that overlaps them
      // starts at 0.
      if (most == 0) spans_[i].start = reading.overlaps ? 0 : std::exchange(next, next + spans_[i].ticks);
      if (most > 0) spans_[i].start = static_cast<double>(ticks_between(first, stamp_of(i)).value_or(0));
      extent = std::max(extent, spans_[i].start + spans_[i].ticks);
    }
    const std::optional<double> tick = profile_.timebase.nanoseconds_per_tick();
    const bool is_scaled = unit && (!is_time(*unit) || !tick);
    double factor = unit && !is_scaled ? nanoseconds_in(*unit) / *tick : 1;
    if (is_scaled)
      factor = call && extent > 0 && unit != Unit::kBytes && unit != Unit::kCount
                   ? spans_[*call].ticks / extent
                   : 0;
    for (const std::size_t i : members) {
      spans_[i].start = (call ? spans_[*call].start : 0) + spans_[i].start * factor;
      spans_[i].ticks *= factor;
      spans_[i].is_scaled = is_scaled;
    }
  }

  const Profile& profile_;
  std::vector<std::unordered_map<EventId, std::size_t>> rows_by_event_;
  std::uint32_t dump_ = 0;
  Clock clock_;
  std::vector<std::size_t> rows_;
  std::vector<PlacedSpan> spans_;
};

}  // namespace

void walk_timeline(const Profile& profile, const std::vector<SelectedRun>& runs,
                   const std::function<void(const SelectedRun&, std::span<const PlacedSpan>)>& visit) {
  SpanPlacer placer(profile);
  profile.revisit(runs,
                  [&](std::size_t i, const RunLog& log) { visit(runs[i], placer.place(runs[i], log)); });
}

}  // namespace etinspect
