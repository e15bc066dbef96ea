#include "report/time/clock_sections.h"

#include <utility>

#include "base/text.h"
#include "report/time/caveats.h"
#include "report/time/headline.h"

namespace etinspect {

void add_clock_sections(const Overview& overview, const Group& group, std::vector<Section>& sections,
                        const std::function<Table(const OwnClock*)>& table_of) {
  const std::vector<OwnClock> clocks = own_clocks(group);
  std::vector<Line> lead = headline(overview, group);
  if (!clocks.empty()) sections.push_back({std::exchange(lead, {runtime_clock_title()})});
  for (const OwnClock& clock : clocks) {
    const Scale scale = scale_of(clock.own_unit, overview.scale);
    const Line title = {{clock.title() + " layers", Style::kAccent},
                        {"  " + overview.figures(scale(group.typical(clock)), scale.unit), Style::kBold},
                        {" in all, " + clock.description(), Style::kDim}};
    sections.push_back({{title}, table_of(&clock)});
  }
  if (overview.wants_own_clock && !clocks.empty()) return;
  if (overview.wants_own_clock) lead.push_back(no_own_clock_note());
  sections.push_back({std::move(lead), table_of(nullptr), caveats(overview, group)});
}

Line no_own_clock_note() {
  return caution("No backend timed layers on its own clock, so this is the runtime's.");
}

Line runtime_clock_title() { return {{"On the runtime's clock", Style::kAccent}}; }

}  // namespace etinspect
