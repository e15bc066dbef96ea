#include "time/own_clock.h"

#include <fmt/format.h>
#include <map>

namespace etinspect {

std::string OwnClock::title() const {
  return device ? std::string(name_of(*device)) : backend.value_or("backend");
}

std::string OwnClock::description() const {
  return fmt::format("on {}{}'s clock", device || !backend ? "the " : "", title());
}

std::vector<OwnClock> own_clocks(const Group& group) {
  std::vector<OwnClock> clocks;
  std::map<std::pair<std::optional<std::string>, std::optional<Unit>>, std::size_t> positions;
  for (const Work& work : group.unsummed_work) {
    if (!work.is_own_layer()) continue;
    const auto [entry, is_new] = positions.try_emplace({work.backend(), work.own_unit}, clocks.size());
    if (is_new) clocks.push_back({{}, work.backend(), work.device});
    OwnClock& clock = clocks[entry->second];
    clock.layers.push_back(&work);
    clock.parts.insert(clock.parts.end(), work.parts.begin(), work.parts.end());
  }
  for (OwnClock& clock : clocks) clock.total_up(group.runs.size());
  return clocks;
}

const Row& call_around(const Part& part) {
  const Row* call = part.row;
  while (call->kind != Kind::kDelegate && call->parent) call = &part.block->rows[*call->parent];
  return *call;
}

}  // namespace etinspect
