#include "gate/trend/part_trends.h"

#include <algorithm>
#include <cmath>

#include "base/lists.h"

namespace etinspect {
namespace {

std::vector<PartTime> parts_of_row(const TrendRow& row, const PartOptions& options) {
  const std::vector<PartTime>& parts = row.times->parts_by(options.by);
  return options.by == Breakdown::kModule ? merged_modules(parts, options.modules) : parts;
}

}  // namespace

std::vector<PartTime> parts_against_previous(const TrendRow& row, const PartOptions& options) {
  PartTimes before;
  for (const PartTime& part : parts_of_row(*row.previous, options)) before[part.key] = part.time;
  const double smallest_kept =
      before.empty() ? 0 : std::ranges::min(mapped(before, &PartTimes::value_type::second));
  std::vector<PartTime> parts;
  for (PartTime& part : parts_of_row(row, options)) {
    const auto was = before.extract(part.key);
    // If the previous point left this part out as too small, it was no larger than the smallest one kept.
    const double unlisted = row.previous->times->lacks_small_parts ? std::min(smallest_kept, part.time) : 0;
    part.base = was ? was.mapped() : unlisted;
    parts.push_back(std::move(part));
  }
  if (row.times->lacks_small_parts) return parts;
  for (const auto& [key, time] : before) parts.push_back({key, 0, time});
  return parts;
}

void name_layer_of_step(TrendRow& row) {
  if (row.layer_step && row.layer_step->change * *row.change > 0) {
    row.layer = row.layer_step->key;
    return;
  }
  if (!row.times->pair && row.previous->point->named_by != row.point->named_by) return;
  const std::vector<PartTime> parts =
      row.times->pair ? parts_of_row(row, {}) : parts_against_previous(row, {});
  const auto moved = [&](const PartTime& part) {
    return row.change > 0.0 ? part.time - part.base : part.base - part.time;
  };
  const auto most = std::ranges::max_element(parts, {}, moved);
  if (most == parts.end() || moved(*most) <= 0) return;
  row.layer = most->key;
  row.is_spread_out = moved(*most) < sum_of(parts, moved) / 3;
}

std::vector<PartTrend> follow_parts(const TrendSeries& series, PartOptions options,
                                    const std::function<void(const PartTimes&)>& visit) {
  options.modules.fold |=
      std::ranges::any_of(series.rows, [](const TrendRow& row) { return row.point->has_folded_modules; });
  PartTimes at_start;
  PartTimes now;
  bool has_met_pair = false;
  for (const TrendRow& row : series.rows) {
    has_met_pair |= row.times->pair.has_value();
    if (!has_met_pair) {
      now.clear();
      for (const PartTime& part : parts_of_row(row, options)) now[part.key] = part.time;
      if (row.previous == nullptr) at_start = now;
    } else {
      const double base_time = row.times->pair ? row.times->pair->base_time : row.previous->times->time;
      const double level = series.start_time() * (row.previous != nullptr ? row.previous->total.changed : 1);
      const double scale = base_time > 0 ? level / base_time : 1;
      for (const PartTime& part :
           row.times->pair ? parts_of_row(row, options) : parts_against_previous(row, options)) {
        // A part that is met for the first time had not moved until now.
        const auto [entry, is_new] = now.try_emplace(part.key, part.base * scale);
        if (is_new) at_start.try_emplace(part.key, entry->second);
        if (row.point->is_unchanged) continue;
        entry->second = part.time == 0 ? 0 : std::max(entry->second + (part.time - part.base) * scale, 0.0);
      }
    }
    if (visit) visit(now);
  }
  const auto time_in = [](const PartTimes& times, const std::string& key,
                          const TrendRow& row) -> std::optional<double> {
    if (const auto found = times.find(key); found != times.end()) return found->second;
    return row.times->lacks_small_parts ? std::nullopt : std::optional(0.0);
  };
  PartTimes keys = now;
  keys.insert(at_start.begin(), at_start.end());
  std::vector<PartTrend> parts;
  for (const auto& [key, time] : keys) {
    PartTrend& part = parts.emplace_back();
    part.series = &series;
    part.key = key;
    part.first = time_in(at_start, key, series.rows.front());
    part.last = time_in(now, key, series.rows.back());
  }
  // In a sweep of threads the time falls, and the parts that gain least are the ones to look at.
  const bool has_fallen = !series.rows.back().point->sweep && sum_of(parts, &PartTrend::delta) < 0;
  std::ranges::stable_sort(parts, {},
                           [&](const PartTrend& part) { return has_fallen ? part.delta() : -part.delta(); });
  return parts;
}

std::optional<double> exponent_between(const TrendRow& first, const TrendRow& last,
                                       std::optional<double> ratio) {
  if (!first.point->sweep || !last.point->sweep || !ratio) return std::nullopt;
  const double swept =
      static_cast<double>(last.point->sweep->value) / static_cast<double>(first.point->sweep->value);
  const double exponent = std::log(*ratio) / std::log(swept);
  return std::isfinite(exponent) ? std::optional(exponent) : std::nullopt;
}

}  // namespace etinspect
