#include "gate/diff/diff_rows.h"

#include <fmt/format.h>
#include <algorithm>
#include <unordered_map>

#include "base/lists.h"
#include "base/statistics.h"
#include "gate/diff/layer_matching.h"
#include "model/type_text.h"

namespace etinspect {
namespace {

using WorkPieces = std::vector<const Work*>;
/// For each row of the new build, its position in the base.
using RowMatches = std::vector<std::optional<std::size_t>>;

struct NamedSum {
  DiffRow row;
  TimeSum sum;
};

std::vector<NamedSum> named_work(const WorkPieces& pieces, bool by_symbol) {
  std::unordered_map<std::string, int> seen;
  return mapped(pieces, [&](const Work* work) {
    std::string key = work->identity(by_symbol);
    if (const int occurrence = ++seen[key]; occurrence > 1) key += fmt::format(" #{}", occurrence);
    const Location& location = work->location();
    return NamedSum{{key, location.module, work->op, location.source, {}, work->waits_for_layers}, *work};
  });
}

NamedSum named_bucket(const Bucket& bucket, By by) {
  const auto key_if = [&](By wanted) {
    return bucket.key.is_symbol && by == wanted ? std::optional(bucket.key.text) : std::nullopt;
  };
  const bool waits_for_layers =
      !bucket.key.is_symbol && std::ranges::any_of(bucket.work, &Work::waits_for_layers);
  return {{bucket.key.text, key_if(By::kModule), key_if(By::kOp), nullptr, {}, waits_for_layers}, bucket};
}

RowMatches match_work(const WorkPieces& base, const WorkPieces& changed, bool by_symbol) {
  const auto traits = [&](const Work* work) {
    const TensorType* result = work->location().type;
    return LayerTraits{work->identity(by_symbol), work->name(),
                       result != nullptr ? shape_with_bounds(*result) : ""};
  };
  return match_layers(mapped(base, traits), mapped(changed, traits));
}

std::vector<WorkPair> pair_matched(std::vector<NamedSum> base, std::vector<NamedSum> changed,
                                   const RowMatches& matches) {
  std::vector<WorkPair> pairs;
  std::vector<bool> is_matched(base.size());
  for (std::size_t i = 0; i < changed.size(); ++i) {
    WorkPair& pair =
        pairs.emplace_back(WorkPair{std::move(changed[i].row), std::nullopt, std::move(changed[i].sum)});
    if (!matches[i]) continue;
    NamedSum& before = base[*matches[i]];
    is_matched[*matches[i]] = true;
    pair.base = std::move(before.sum);
    if (before.row.key != pair.row.key) pair.row.base_key = before.row.key;
  }
  for (std::size_t i = 0; i < base.size(); ++i) {
    if (!is_matched[i]) pairs.push_back({std::move(base[i].row), std::move(base[i].sum)});
  }
  return pairs;
}

/// Matches buckets by key, and then finds renamed modules among the rest: two unmatched buckets match if
/// their first kernels or layers do. So if `encoder` became `backbone`, the two match because their first
/// convolutions do. `work_in_base` maps each kernel or layer of the new build to the base's.
RowMatches match_buckets(const std::vector<Bucket>& base, const std::vector<Bucket>& changed,
                         const std::unordered_map<const Work*, const Work*>& work_in_base) {
  std::unordered_map<std::string_view, std::size_t> unmatched;
  for (std::size_t i = 0; i < base.size(); ++i) unmatched.emplace(base[i].key.text, i);
  RowMatches matches = mapped(changed, [&](const Bucket& bucket) {
    const auto same = unmatched.extract(bucket.key.text);
    return same ? std::optional(same.mapped()) : std::nullopt;
  });
  std::unordered_map<const Work*, std::size_t> by_first_work;
  for (const auto& [key, position] : unmatched) {
    if (!base[position].work.empty()) by_first_work.emplace(base[position].work.front(), position);
  }
  for (std::size_t i = 0; i < changed.size(); ++i) {
    if (matches[i] || changed[i].work.empty()) continue;
    const auto earlier = work_in_base.find(changed[i].work.front());
    if (earlier == work_in_base.end()) continue;
    if (const auto renamed = by_first_work.extract(earlier->second)) matches[i] = renamed.mapped();
  }
  return matches;
}

std::vector<WorkPair> pair_pieces(const WorkPieces& base, const WorkPieces& changed, bool by_symbol) {
  return pair_matched(named_work(base, by_symbol), named_work(changed, by_symbol),
                      match_work(base, changed, by_symbol));
}

/// One build's work, and its roll-up.
struct RolledUpWork {
  WorkPieces pieces;
  std::vector<Bucket> buckets;
};

std::vector<WorkPair> pair_buckets(RolledUpWork base, RolledUpWork changed, By by, bool by_symbol) {
  for (RolledUpWork* build : {&base, &changed})
    std::erase_if(build->buckets, [](const Bucket& bucket) { return bucket.parts.empty(); });
  std::unordered_map<const Work*, const Work*> work_in_base;
  const RowMatches matches =
      by == By::kModule ? match_work(base.pieces, changed.pieces, by_symbol) : RowMatches();
  for (std::size_t i = 0; i < matches.size(); ++i) {
    if (matches[i]) work_in_base[changed.pieces[i]] = base.pieces[*matches[i]];
  }
  const auto name = [&](const Bucket& bucket) { return named_bucket(bucket, by); };
  return pair_matched(mapped(base.buckets, name), mapped(changed.buckets, name),
                      match_buckets(base.buckets, changed.buckets, work_in_base));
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

std::vector<WorkPair> pair_work(TrackOfGroup base, TrackOfGroup changed, const std::optional<RollUp>& rollup,
                                bool by_symbol) {
  const WorkPieces base_work = pointers_to(base.track.work);
  const WorkPieces new_work = pointers_to(changed.track.work);
  if (!rollup) return pair_pieces(base_work, new_work, by_symbol);
  return pair_buckets({base_work, roll_up(base.group, base.track, *rollup)},
                      {new_work, roll_up(changed.group, changed.track, *rollup)}, rollup->by, by_symbol);
}

std::vector<double> samples_of(const Series& times, bool by_dump, Metric metric) {
  if (!by_dump) return times.ticks;
  return times.per_dump([metric](std::vector<double> runs) { return statistic_of(std::move(runs), metric); });
}

}  // namespace etinspect
