#include "profile/groups.h"

#include <algorithm>
#include <array>

#include "base/statistics.h"

namespace etinspect {
namespace {

/// Gives `add` the place of each of the part's runs among `positions`, and the part's self time in it.
template <typename Add>
void for_each_self_time(const Part& part, const std::vector<Group::Position>& positions, Add add) {
  std::vector<const Ticks*> children;
  for (const std::size_t child : part.row->children) {
    if (const Row& row = part.block->rows[child]; row.summed) children.push_back(row.column->ticks.data());
  }
  // Some runs at a time, column by column: a method has thousands of children, and a run's times in them are
  // far apart.
  std::array<Ticks, 512> self;
  for (std::size_t first = 0; first < positions.size(); first += self.size()) {
    const auto runs = std::span(positions).subspan(first, std::min(self.size(), positions.size() - first));
    const Ticks* whole = part.row->column->ticks.data();
    for (std::size_t i = 0; i < runs.size(); ++i) self[i] = whole[runs[i].in_columns];
    // A backend that rounds can overshoot its call in a single run.
    for (const Ticks* inside : children) {
      for (std::size_t i = 0; i < runs.size(); ++i) self[i] -= std::min(self[i], inside[runs[i].in_columns]);
    }
    for (std::size_t i = 0; i < runs.size(); ++i) add(first + i, static_cast<double>(self[i]));
  }
}

}  // namespace

Series Group::series(const TimeSum& sum) const {
  Series times{std::vector<double>(runs.size()), latency.dump_ends, sum.own_unit};
  for (const Part& part : sum.parts) {
    const std::vector<Position>& places = positions.at(part.block);
    for_each_self_time(part, places,
                       [&](std::size_t i, double self) { times.ticks[places[i].in_group] += self; });
  }
  return times;
}

double Group::typical(const TimeSum& sum) const {
  if (blocks.size() == 1) return median(series(sum).ticks);
  std::map<const Block*, std::vector<double>> by_block;
  for (const Part& part : sum.parts) {
    std::vector<double>& ticks = by_block[part.block];
    ticks.resize(part.block->runs.size());
    for_each_self_time(part, positions.at(part.block), [&](std::size_t i, double self) { ticks[i] += self; });
  }
  double total = 0;
  for (auto& [block, ticks] : by_block)
    total += static_cast<double>(block->runs.size()) * median(std::move(ticks));
  return total / static_cast<double>(runs.size());
}

std::vector<Group> group_inferences(const Profile& profile) {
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
    group.positions[&block].push_back({run.run->row, static_cast<std::uint32_t>(group.runs.size())});
    group.runs.push_back(run);
    group.latency.ticks.push_back(profile.duration(run).value_or(0));
  }
  for (Group& group : groups) {
    std::vector<std::size_t> ends;
    for (std::size_t i = 1; i <= group.runs.size(); ++i) {
      if (i == group.runs.size() || group.runs[i].run->dump != group.runs[i - 1].run->dump) ends.push_back(i);
    }
    group.latency.dump_ends = std::make_shared<const std::vector<std::size_t>>(std::move(ends));
    group.work = cut_into_work(group.blocks, group.runs.size(), true);
    group.unsummed_work = cut_into_work(group.blocks, group.runs.size(), false);
  }
  return groups;
}

std::vector<double> load_times(const Profile& profile) {
  std::vector<double> times;
  for (const SelectedRun& run : profile.runs_of(BlockKind::kLoad)) {
    if (const auto ticks = profile.duration(run)) times.push_back(*ticks);
  }
  return times;
}

std::map<std::string, std::vector<double>> counter_samples(const Timings& timings) {
  std::vector<double> inferences(timings.dumps.size());
  for (const Run& run : timings.runs) inferences[run.dump] += timings.is_execute_call(run) ? 1 : 0;
  std::map<std::string, std::vector<double>> samples;
  for (std::size_t i = 0; i < timings.dumps.size(); ++i) {
    for (const auto& [name, counter] : timings.dumps[i].counters) {
      samples[name].push_back(counter.per_inference.value_or(counter.total / std::max(inferences[i], 1.0)));
    }
  }
  return samples;
}

}  // namespace etinspect
