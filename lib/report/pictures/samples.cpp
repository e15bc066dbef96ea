#include "report/pictures/samples.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"

namespace etinspect {
namespace {

/// Positions among the measures. Backends' own clocks follow.
constexpr std::size_t kTimeMeasure = 0;
constexpr std::size_t kCallsMeasure = 1;
constexpr std::size_t kMacsMeasure = 2;

std::vector<SampleSet::Frame> sample_frames(const Group& group, const Work& work, const RollUp& modules) {
  std::vector<SampleSet::Frame> frames = {{group.title()}};
  const std::vector<std::string> names = frames_of(work, modules);
  // pprof takes frames of one name for one function, so a module goes by its whole path.
  std::string path;
  for (const std::string& name : std::span(names).first(names.size() - 1))
    frames.push_back({path += (path.empty() ? "" : ".") + name});
  const Frame* source = work.nearest_location->shown_source();
  frames.push_back(source == nullptr ? SampleSet::Frame{names.back()}
                                     : SampleSet::Frame{names.back(), source->file, source->line});
  return frames;
}

Keyed<std::string> sample_labels(const Group& group, const Work& work) {
  Keyed<std::string> labels = {{"backend", key_of(work, {By::kBackend}).text}};
  if (group.method) labels.emplace_back("method", *group.method);
  if (group.phase) labels.emplace_back("phase", *group.phase);
  if (const auto& original = work.location().original_op) labels.emplace_back("original_op", *original);
  return labels;
}

/// Adds it to `measures` if it is new.
std::size_t position_of(const TrackMeasure& measure, std::vector<SampleSet::Measure>& measures) {
  if (measure.is_runtime()) return kTimeMeasure;
  const Unit unit = *measure.unit;
  const std::string name =
      fmt::format("{}_{}", measure.backend.value_or("backend"), is_time(unit) ? "time" : name_of(unit));
  const auto position = static_cast<std::size_t>(
      std::ranges::find(measures, name, &SampleSet::Measure::name) - measures.begin());
  if (position == measures.size())
    measures.push_back({name, std::string(is_time(unit) ? "nanoseconds" : name_of(unit))});
  return position;
}

}  // namespace

SampleSet samples_of(const Overview& overview, const RollUp& modules) {
  const std::optional<double> tick = overview.profile.timebase.nanoseconds_per_tick();
  SampleSet set{{{"time", tick ? "nanoseconds" : "cycles"}, {"calls", "count"}, {"macs", "count"}}};
  for (const Group& group : overview.groups) {
    const auto runs = static_cast<double>(group.runs.size());
    set.comments.push_back(
        fmt::format("{}: the sum of {}", group.title(), counted(group.runs.size(), "run")));
    const auto add = [&](const Work& work, std::size_t position, double per_tick) {
      std::vector<double> values(set.measures.size());
      values[position] = work.mean * runs * per_tick;
      values[kCallsMeasure] = work.role == Role::kRuntime ? runs : work.calls * runs;
      values[kMacsMeasure] = static_cast<double>(overview.costs.of(work, group).macs.value_or(0)) * runs;
      set.samples.push_back(
          {sample_frames(group, work, modules), std::move(values), sample_labels(group, work)});
    };
    for (const Track& track : group.tracks) {
      const std::size_t position = position_of(track.measure, set.measures);
      if (position != kTimeMeasure) set.leading_measure = position;
      const double per_tick = track.measure.nanoseconds_per_tick(overview.profile.timebase).value_or(1);
      for (const Work& work : track.work) add(work, position, per_tick);
    }
  }
  for (SampleSet::Sample& sample : set.samples) sample.values.resize(set.measures.size());
  return set;
}

}  // namespace etinspect
