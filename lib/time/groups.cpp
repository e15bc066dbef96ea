#include "time/groups.h"

#include <algorithm>
#include <set>

#include "base/statistics.h"

namespace etinspect {
namespace {

/// For each block, the self time of `sum` in each run. A list covers the layout's rows from the block's first
/// run to its last, so it can include runs that are not in the block.
std::map<const Block*, std::vector<Ticks>> self_ticks_by_block(const TimeSum& sum) {
  std::map<const Block*, std::vector<Ticks>> totals;
  std::vector<Ticks> self;
  for (const auto& [block, row] : sum.parts) {
    const std::size_t first = block->runs.front()->row;
    const std::size_t count = block->runs.back()->row + 1 - first;
    const Ticks* ticks = &row->column->ticks[first];
    // Subtract one child's whole column at a time. A method has thousands of children, and going run by run
    // would jump between their columns in memory.
    for (const std::size_t child : row->children) {
      if (!block->rows[child].summed) continue;
      const Ticks* inside = &block->rows[child].column->ticks[first];
      self.resize(count);
      // Stop at 0: a backend that rounds its times can log more than its delegate call took in one run.
      std::transform(ticks, ticks + count, inside, self.data(),
                     [](Ticks a, Ticks b) { return a - std::min(a, b); });
      ticks = self.data();
    }
    const auto [total, is_new] = totals.try_emplace(block, ticks, ticks + count);
    if (!is_new)
      std::transform(ticks, ticks + count, total->second.data(), total->second.data(), std::plus());
  }
  return totals;
}

/// The runs that continue a prompt: every call of a method and phase in that prompt except the first.
std::set<const Run*> later_calls_of_prompts(const Profile& profile) {
  std::set<const Run*> later;
  for (const ServedRequest& request : profile.requests) {
    std::set<std::pair<std::optional<std::string>, std::optional<std::string>>> begun;
    for (const RequestCall& call : request.prompt_calls()) {
      if (call.selected && call.phase && !begun.emplace(call.method, call.phase).second)
        later.insert(call.run);
    }
  }
  return later;
}

void add_backend_tracks(Group& group) {
  for (Work& work : cut_into_work(group.blocks, group.runs.size(), false)) {
    if (!work.main_row().is_own_layer()) {
      group.overlapping_work.push_back(std::move(work));
      continue;
    }
    const TrackMeasure measure = work.measure();
    auto track = std::ranges::find(group.tracks, measure, &Track::measure);
    if (track == group.tracks.end()) track = group.tracks.insert(track, {measure});
    track->work.push_back(std::move(work));
  }
  for (Track& track : std::span(group.tracks).subspan(1))
    track.total = group.series(track.all_work(group.runs.size()));
}

}  // namespace

const Track* Group::find_track(const TrackMeasure& measure) const {
  const auto found = std::ranges::find(tracks, measure, &Track::measure);
  return found == tracks.end() ? nullptr : &*found;
}

Series Group::series(const TimeSum& sum) const {
  Series times{std::vector<double>(runs.size()), latency().dump_ends};
  for (const auto& [block, ticks] : self_ticks_by_block(sum)) {
    const std::vector<Position>& places = positions.at(block);
    for (const Position& place : places)
      times.ticks[place.in_group] += static_cast<double>(ticks[place.in_columns - places.front().in_columns]);
  }
  return times;
}

double Group::typical(const TimeSum& sum) const {
  if (!has_branches()) return median(series(sum).ticks);
  double total = 0;
  for (const auto& [block, ticks] : self_ticks_by_block(sum)) {
    std::vector<double> own;
    for (const Run* run : block->runs)
      own.push_back(static_cast<double>(ticks[run->row - block->runs.front()->row]));
    total += static_cast<double>(block->runs.size()) * median(std::move(own));
  }
  return total / static_cast<double>(runs.size());
}

std::vector<Group> group_inferences(const Profile& profile, RunUnit unit) {
  const std::set<const Run*> added_to_previous =
      unit == RunUnit::kWholePrompt ? later_calls_of_prompts(profile) : std::set<const Run*>();
  using Label = std::optional<std::string>;
  std::vector<Group> groups;
  std::map<std::pair<Label, Label>, std::size_t> by_labels;
  std::vector<std::size_t> group_of(profile.blocks.size());
  for (const SelectedRun& run : profile.runs_of(BlockKind::kInference)) {
    const Block& block = profile.blocks[run.block];
    if (run.position == 0) {
      const auto [entry, is_new] = by_labels.try_emplace({block.method, block.phase}, groups.size());
      if (is_new) groups.push_back({block.method, block.phase});
      groups[group_of[run.block] = entry->second].blocks.push_back(&block);
    }
    Group& group = groups[group_of[run.block]];
    std::vector<double>& latencies = group.tracks.front().total.ticks;
    if (group.runs.empty() || !added_to_previous.contains(run.run)) {
      group.runs.push_back(run);
      latencies.push_back(0);
    }
    group.positions[&block].push_back({run.run->row, static_cast<std::uint32_t>(group.runs.size() - 1)});
    latencies.back() += profile.duration(run).value_or(0);
  }
  for (Group& group : groups) {
    std::vector<std::size_t> ends;
    for (std::size_t i = 1; i <= group.runs.size(); ++i) {
      if (i == group.runs.size() || group.runs[i].run->dump != group.runs[i - 1].run->dump) ends.push_back(i);
    }
    Track& runtime = group.tracks.front();
    runtime.total.dump_ends = std::make_shared<const std::vector<std::size_t>>(std::move(ends));
    runtime.work = cut_into_work(group.blocks, group.runs.size(), true);
    add_backend_tracks(group);
  }
  return groups;
}

std::vector<double> load_times(const Profile& profile) {
  std::vector<double> times;
  for (const SelectedRun& run : profile.with_loads().runs_of(BlockKind::kLoad)) {
    if (const auto ticks = profile.with_loads().duration(run)) times.push_back(*ticks);
  }
  return times;
}

}  // namespace etinspect
