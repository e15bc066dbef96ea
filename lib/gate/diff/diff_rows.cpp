#include "gate/diff/diff_rows.h"

#include <fmt/format.h>
#include <algorithm>
#include <unordered_map>

#include "base/lists.h"
#include "base/statistics.h"

namespace etinspect {
namespace {

NamedSums named_buckets(const std::vector<Bucket>& buckets, By by) {
  NamedSums sums;
  for (const Bucket& bucket : buckets) {
    const auto key_if = [&](By wanted) {
      return bucket.key.is_symbol && by == wanted ? std::optional(bucket.key.text) : std::nullopt;
    };
    if (bucket.parts.empty()) continue;
    sums.emplace_back(DiffRow{bucket.key.text, key_if(By::kModule), key_if(By::kOp)}, bucket);
    sums.back().first.holds_layers =
        !bucket.key.is_symbol && std::ranges::any_of(bucket.work, &Work::holds_layers);
  }
  return sums;
}

NamedSums named_work(const std::vector<const Work*>& pieces, bool by_symbol) {
  NamedSums sums;
  std::unordered_map<std::string, int> seen;
  for (const Work* work : pieces) {
    std::string key = work->identity(by_symbol);
    if (const int occurrence = ++seen[key]; occurrence > 1) key += fmt::format(" #{}", occurrence);
    const Location& location = work->location();
    sums.emplace_back(DiffRow{key, location.module, work->op, location.source}, *work);
    sums.back().first.holds_layers = work->holds_layers;
  }
  return sums;
}

double statistic_of(std::vector<double> runs, Metric metric) {
  switch (metric) {
    case Metric::kMean: return mean(runs);
    case Metric::kP90: return percentile(std::move(runs), 0.9);
    case Metric::kP99: return percentile(std::move(runs), 0.99);
    case Metric::kMedian: break;
  }
  return median(std::move(runs));
}

}  // namespace

NamedSums named_layers(const Group& group, const OwnClock& clock, const std::optional<RollUp>& rollup,
                       bool by_symbol) {
  return rollup ? named_buckets(roll_up(group, clock, *rollup), rollup->by)
                : named_work(clock.layers, by_symbol);
}

std::vector<WorkPair> pair_sums(NamedSums&& base, NamedSums&& changed) {
  std::vector<WorkPair> pairs;
  std::unordered_map<std::string, std::size_t> positions;
  for (auto& [row, sum] : changed) {
    positions.emplace(row.key, pairs.size());
    pairs.push_back({std::move(row), std::nullopt, std::move(sum)});
  }
  for (auto& [row, sum] : base) {
    const auto [entry, is_new] = positions.try_emplace(row.key, pairs.size());
    if (is_new) pairs.push_back({std::move(row)});
    pairs[entry->second].base = std::move(sum);
  }
  return pairs;
}

std::vector<WorkPair> pair_work(const Group& base, const Group& changed, const std::optional<RollUp>& rollup,
                                bool by_symbol) {
  const auto named = [&](const Group& group) {
    if (rollup) return named_buckets(roll_up(group, *rollup), rollup->by);
    return named_work(pointers_to(group.work), by_symbol);
  };
  return pair_sums(named(base), named(changed));
}

std::vector<double> samples_of(const Series& times, bool by_dump, Metric metric) {
  if (!by_dump) return times.ticks;
  return times.per_dump([metric](std::vector<double> runs) { return statistic_of(std::move(runs), metric); });
}

}  // namespace etinspect
