#include "link/runs/constant_loads.h"

#include <map>
#include <set>

namespace etinspect {

// A dump does not say which method a load was for. So each call of a constant method claims the shortest load
// since the last inference. If that leaves no load for a real method's first inference, the longest of the
// claimed loads counts as a real load again.
void set_aside_constant_loads(std::span<LabelledRun> runs, const std::vector<Calls>& calls) {
  const auto ticks = [&](const LabelledRun* load) {
    const Calls& logged = calls[load->run->layout];
    const std::optional<std::size_t> root = logged.load ? logged.load : logged.init;
    return root ? logged.layout.columns[*root].ticks[load->run->row] : Ticks{0};
  };
  std::multimap<Ticks, LabelledRun*> recent;
  std::multimap<Ticks, LabelledRun*> set_aside;
  std::set<std::uint32_t> methods_run;
  std::size_t unused_loads = 0;
  for (LabelledRun& run : runs) {
    const Calls& logged = calls[run.run->layout];
    if (run.kind == BlockKind::kLoad) {
      ++unused_loads;
      // A load in which a backend logged events is a real method's.
      if (logged.loose.empty()) recent.emplace(ticks(&run), &run);
    } else if (is_inference(run.kind)) {
      if (methods_run.insert(run.run->layout).second) {
        if (unused_loads > 0) {
          --unused_loads;
        } else if (!set_aside.empty()) {
          set_aside.rbegin()->second->kind = BlockKind::kLoad;
        }
      }
      recent.clear();
      set_aside.clear();
    } else if (logged.execute && logged.by_instruction.empty() && !recent.empty() && unused_loads > 0) {
      set_aside.insert(recent.extract(recent.begin()))->second->kind = BlockKind::kOther;
      --unused_loads;
    }
  }
  std::size_t number = 0;
  for (LabelledRun& run : runs) {
    if (run.kind == BlockKind::kLoad) run.number = number++;
  }
}

}  // namespace etinspect
