#include "report/caveats.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "profile/latency.h"
#include "report/headline.h"

namespace etinspect {
namespace {

void add_delegate_notes(const Group& group, std::vector<Line>& notes) {
  std::map<std::string, const Backend*> opaque;
  std::set<std::string_view> estimates;
  for (const Work& work : group.work) {
    if (work.row().reading.estimated) estimates.insert(work.row().rules->estimate_note);
    if (work.role == Role::kOpaque)
      opaque.emplace(work.place.backend.value_or("A delegate"), work.row().rules);
  }
  for (const auto& [name, rules] : opaque) {
    const std::string_view hint =
        rules != nullptr
            ? rules->profiling_hint
            : "build it with ET_EVENT_TRACER_ENABLED and turn on its own profiling, if it has any";
    notes.push_back(
        note(fmt::format("{} is opaque: it logged nothing about its inside. To see in, {}.", name, hint)));
  }
  for (const std::string_view how : estimates) notes.push_back(note(fmt::format("≈ estimated: {}.", how)));
}

}  // namespace

std::vector<Line> caveats(const Overview& overview, const Group& group) {
  std::vector<Line> lines;
  if (const auto first = first_run(overview.profile, group); first && first->skews_mean) {
    lines.push_back(
        caution(fmt::format("A cold first run ({:.1f}× the median) skews the means; --warmup {} skips it.",
                            first->latency / first->typical, group.runs.front().number + 1)));
  }
  add_delegate_notes(group, lines);
  if (std::ranges::any_of(group.work, [](const Work& work) { return work.place.symbol->has_outer_module(); }))
    lines.push_back(note(fmt::format("Some rows may be in a deeper module: {}.", kOuterModuleAdvice)));
  return lines;
}

Section closing_section(const Overview& overview) {
  const Health& health = overview.profile.health;
  Section section;
  if (overview.groups.empty()) {
    section.lead = {fact_line("inference", {{{"none ran to its end"}}}), load_line(overview)};
    section.notes.push_back(note("`inspect load` breaks the load down; --json lists every event."));
  }
  if (!health.failed_runs.empty())
    section.notes.push_back(caution(counted(health.failed_runs.size(), "incomplete run") +
                                    " failed midway and is not in these figures."));
  if (health.logged_values)
    section.notes.push_back(
        caution("Logged intermediate values inflate these times; record without them to measure speed."));
  if (health.record.state == FileFit::State::kNotGiven && !overview.groups.empty())
    section.notes.push_back(note("Add --etrecord FILE to see each row's operator, module and source line."));
  return section;
}

}  // namespace etinspect
