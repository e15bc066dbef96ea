#include "time/track.h"

#include <algorithm>
#include <map>
#include <memory>
#include <numeric>

#include "base/lists.h"

namespace etinspect {

TimeSum Track::all_work(std::size_t inferences) const {
  TimeSum all;
  for (const Work& piece : work) append(all.parts, piece.parts);
  all.total_up(inferences);
  return all;
}

std::vector<Track> counter_tracks(const Timings& timings) {
  std::vector<double> inferences(timings.dumps.size());
  for (const Run& run : timings.runs) inferences[run.dump] += timings.is_execute_call(run) ? 1 : 0;
  std::map<std::string, std::vector<double>> samples;
  for (std::size_t i = 0; i < timings.dumps.size(); ++i) {
    for (const auto& [name, counter] : timings.dumps[i].counters)
      samples[name].push_back(counter.per_inference.value_or(counter.total / std::max(inferences[i], 1.0)));
  }
  return mapped(samples, [](const auto& entry) {
    const auto& [name, figures] = entry;
    auto dump_ends = std::make_shared<std::vector<std::size_t>>(figures.size());
    std::iota(dump_ends->begin(), dump_ends->end(), 1);
    return Track{{.unit = counter_unit(name), .counter = name}, {}, {figures, dump_ends}};
  });
}

}  // namespace etinspect
