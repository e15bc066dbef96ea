#include "link/profile.h"

#include <algorithm>

#include "base/lists.h"
#include "load/etdump/timings_loader.h"

namespace etinspect {

std::string title_of(const std::optional<std::string>& method, const std::optional<std::string>& phase) {
  if (method && phase) return *method + " " + *phase;
  return method.value_or(phase.value_or("inference"));
}

std::vector<double> Block::ticks_per_run(const Row& row) const {
  std::vector<double> ticks(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i)
    ticks[i] = static_cast<double>(row.column->ticks[runs[i]->row]);
  return ticks;
}

std::vector<double> Block::self_ticks_per_run(const Row& row) const {
  std::vector<double> ticks = ticks_per_run(row);
  for (const std::size_t child : row.children) {
    if (!rows[child].summed) continue;
    const std::vector<Ticks>& inside = rows[child].column->ticks;
    for (std::size_t i = 0; i < runs.size(); ++i) ticks[i] -= static_cast<double>(inside[runs[i]->row]);
  }
  // A backend that rounds can overshoot its call in a single run.
  for (double& self : ticks) self = std::max(self, 0.0);
  return ticks;
}

std::unordered_map<EventId, std::size_t> Block::rows_by_event() const {
  std::unordered_map<EventId, std::size_t> positions;
  for (std::size_t i = 0; i < rows.size(); ++i) positions.emplace(rows[i].column->event, i);
  return positions;
}

const Profile& Profile::with_loads() const {
  return cold && std::ranges::count(cold->blocks, BlockKind::kLoad, &Block::kind) > 0 ? *cold : *this;
}

std::vector<SelectedRun> Profile::runs_of(BlockKind kind) const {
  return filtered(runs, [&](const SelectedRun& run) { return blocks[run.block].kind == kind; });
}

std::optional<double> Profile::duration(const SelectedRun& run) const {
  const Block& block = blocks[run.block];
  if (!block.root) return std::nullopt;
  return static_cast<double>(block.rows[*block.root].column->ticks[run.run->row]);
}

std::set<std::string> Profile::backends() const {
  std::set<std::string> names;
  for (const Block& block : blocks) {
    for (const Row& row : block.rows) {
      if (row.location.backend) names.insert(*row.location.backend);
    }
  }
  return names;
}

void Profile::revisit(const std::vector<SelectedRun>& chosen,
                      const std::function<void(std::size_t, const RunLog&)>& visit) const {
  revisit_runs(*timings, mapped(chosen, &SelectedRun::run), visit);
}

}  // namespace etinspect
