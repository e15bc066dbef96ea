#include "report/time/track_sections.h"

#include <utility>

#include "base/text.h"
#include "report/time/caveats.h"
#include "report/time/headline.h"

namespace etinspect {

void add_track_sections(const Overview& overview, const Group& group, std::vector<Section>& sections,
                        const std::function<Table(const Track&)>& table_of) {
  const bool has_other_tracks = !group.backend_tracks().empty();
  std::vector<Line> lead = headline(overview, group);
  if (has_other_tracks) sections.push_back({std::exchange(lead, {runtime_clock_title()})});
  for (const Track& track : group.backend_tracks()) {
    const Scale scale = track.measure.scale(overview.scale);
    const Line title = {{track.measure.title() + " layers", Style::kAccent},
                        {"  " + overview.figures(scale(group.typical(track)), scale.unit), Style::kBold},
                        {" in all, " + track.measure.description(), Style::kDim}};
    sections.push_back({{title}, table_of(track)});
  }
  if (overview.wants_own_clock && has_other_tracks) return;
  if (overview.wants_own_clock) lead.push_back(no_own_clock_note());
  sections.push_back({std::move(lead), table_of(group.runtime()), caveats(overview, group)});
}

Line no_own_clock_note() {
  return caution("No layer is in GPU time or NPU cycles, so these are the runtime's times.");
}

Line runtime_clock_title() { return {{"On the runtime's clock", Style::kAccent}}; }

}  // namespace etinspect
