#include "time/stacked_work.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <unordered_map>

namespace etinspect {

std::vector<StackedWork> stacked_work(const Group& group, const RollUp& modules, const Timebase& timebase) {
  std::vector<StackedWork> stacks;
  std::unordered_map<const Row*, std::size_t> stack_of_row;
  for (const Work& work : group.runtime().work) {
    for (const Part& part : work.parts) stack_of_row.emplace(part.row, stacks.size());
    stacks.push_back({&work, frames_of(work, modules), work.mean});
  }
  for (const Track& track : group.backend_tracks()) {
    std::map<std::size_t, std::vector<const Work*>> by_wait;
    for (const Work* layer : pointers_to(track.work)) {
      const auto [block, row] = layer->parts.front();
      const Row* outer = row;
      while (!outer->summed && outer->parent) outer = &block->rows[*outer->parent];
      if (const auto wait = stack_of_row.find(outer); wait != stack_of_row.end())
        by_wait[wait->second].push_back(layer);
    }
    const std::optional<double> tick = timebase.nanoseconds_per_tick();
    const double true_scale = tick ? track.measure.nanoseconds_per_tick(timebase).value_or(0) / *tick : 0;
    for (const auto& [wait, layers] : by_wait) {
      double logged = 0;
      for (const Work* layer : layers) logged += layer->mean;
      if (logged == 0) continue;
      const bool fits = true_scale > 0 && logged * true_scale <= stacks[wait].ticks;
      const double scale = fits ? true_scale : stacks[wait].ticks / logged;
      stacks[wait].ticks = fits ? stacks[wait].ticks - logged * scale : 0;
      const std::string top =
          fmt::format("({}{})", track.measure.description(), fits ? "" : ", scaled to the call");
      for (const Work* layer : layers) {
        stacks.push_back({layer, frames_of(*layer, modules), layer->mean * scale});
        stacks.back().frames.insert(stacks.back().frames.begin(), top);
      }
    }
  }
  return stacks;
}

}  // namespace etinspect
