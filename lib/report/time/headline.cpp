#include "report/time/headline.h"

#include <fmt/format.h>
#include <algorithm>
#include <span>

#include "base/lists.h"
#include "base/text.h"
#include "report/time/recording_fields.h"
#include "time/latency.h"
#include "time/rollup.h"

namespace etinspect {
namespace {

Line fact(const std::string& name, std::string value) {
  return {{name + " "}, {std::move(value), Style::kBold}};
}

/// The lines that split the time by device and list the slowest layers that fell back to the CPU. Empty
/// unless a backend says which device ran its layers, as Core ML does.
std::vector<Line> device_lines(const Overview& overview, const Group& group) {
  if (std::ranges::none_of(group.runtime().work,
                           [](const Work& work) { return work.main_row().reading.device.has_value(); }))
    return {};
  std::vector<Bucket> devices = roll_up(group, group.runtime(), {By::kDevice});
  std::ranges::stable_sort(devices, std::greater(), &Bucket::typical);
  std::vector<Line> shares;
  for (const Bucket& device : devices) {
    if (device.key.is_symbol) shares.push_back(fact(device.key.text, percent(device.typical_share)));
  }
  std::vector<Line> lines = {fact_line("devices", shares)};
  std::vector<std::pair<double, const Work*>> on_cpu;
  for (const Work& work : group.runtime().work) {
    if (work.device == Device::kCpu) on_cpu.emplace_back(group.typical(work), &work);
  }
  if (on_cpu.empty()) return lines;
  std::ranges::stable_sort(on_cpu, std::greater(), [](const auto& layer) { return layer.first; });
  constexpr std::size_t kListed = 3;
  std::vector<Line> layers;
  for (const auto& [ticks, work] : std::span(on_cpu).first(std::min(on_cpu.size(), kListed))) {
    const std::string module = work->location().is_linked() ? work->module().value_or("") : "";
    layers.push_back(fact(work->name() + (module.empty() ? "" : " in " + module), overview.time(ticks)));
  }
  if (on_cpu.size() > kListed) layers.push_back({{fmt::format("{} more", on_cpu.size() - kListed)}});
  lines.push_back(fact_line("fell back", layers));
  return lines;
}

}  // namespace

Line latency_line(const Overview& overview, const Group& group) {
  const std::size_t dumps = group.latency().dumps();
  const Summary latency = summarize(group.latency().ticks);
  std::vector<Line> facts = {
      {{counted(group.runs.size(), "run") + (dumps > 1 ? " in " + counted(dumps, "dump") : "")}}};
  if (group.runs.size() == 1) {
    facts.push_back(fact("latency", overview.time(latency.p50)));
  } else {
    facts.push_back(fact("p50", overview.time(latency.p50)));
    facts.push_back(fact("p90", overview.time(latency.p90)));
    facts.push_back({{"mean " + overview.time(latency.mean)}});
    if (const auto first = cold_start_of(overview.profile, group))
      facts.push_back({{"first " + overview.time(first->latency)}});
  }
  return fact_line(group.title(), facts);
}

Line load_line(const Overview& overview) {
  const std::vector<double> loads = load_times(overview.profile);
  if (loads.size() <= 1)
    return fact_line("load", {{{loads.empty() ? "not recorded" : overview.time(loads.front())}}});
  return fact_line("load", {{{counted(loads.size(), "load")}},
                            {{"p50 " + overview.time(median(loads))}},
                            {{"max " + overview.time(percentile(loads, 1))}}});
}

Line total_line(const Overview& overview) {
  constexpr std::size_t kListed = 6;
  std::vector<const Group*> groups = pointers_to(overview.groups);
  std::ranges::stable_sort(groups, std::greater(), &Group::total_ticks);
  std::vector<Line> facts = {{{overview.time(overview.total_ticks), Style::kBold}}};
  for (const Group* group : std::span(groups).first(std::min(groups.size(), kListed)))
    facts.push_back(fact(group->title(), percent(group->total_ticks() / overview.total_ticks)));
  return fact_line("in all", facts);
}

std::vector<Line> headline(const Overview& overview, const Group& group) {
  std::vector<Line> lines = {latency_line(overview, group)};
  if (const std::optional<Line> inputs = inputs_line(overview.profile, group.runs)) lines.push_back(*inputs);
  if (&group == overview.groups.data()) {
    lines.push_back(load_line(overview));
    for (const auto& [name, value] : mean_counters(*overview.profile.timings)) {
      if (const Backend* backend = backend_of_counter(name);
          backend != nullptr && name == backend->cycle_counter)
        lines.push_back(
            fact_line("NPU", {{{with_thousands(value), Style::kBold}, {" cycles per inference"}}}));
    }
  }
  std::vector<Line> split;
  std::vector<Bucket> backends = roll_up(group, group.runtime(), {By::kBackend});
  std::ranges::stable_sort(backends, std::greater(), &Bucket::typical);
  for (const Bucket& backend : backends) {
    const auto& [key, is_symbol] = backend.key;
    split.push_back(fact(is_symbol ? key : key.substr(1, key.size() - 2), percent(backend.typical_share)));
  }
  lines.push_back(fact_line("split", split));
  append(lines, device_lines(overview, group));
  return lines;
}

}  // namespace etinspect
