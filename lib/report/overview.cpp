#include "report/overview.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "gate/attribution.h"
#include "gate/gate.h"
#include "profile/latency.h"
#include "profile/rollup.h"
#include "profile/statistics.h"
#include "report/fields.h"

namespace etinspect {
namespace {

Line fact(const std::string& name, std::string value) {
  return {{name + " "}, {std::move(value), Style::kBold}};
}

void add_delegate_notes(const Group& group, std::vector<Line>& notes) {
  std::map<std::string, const Backend*> opaque;
  bool has_estimates = false;
  for (const Block* block : group.blocks) {
    for (const Row& row : block->rows) {
      has_estimates |= row.reading.estimated;
      if (row.is_opaque()) opaque.emplace(row.backend.value_or("A delegate"), row.rules);
    }
  }
  for (const auto& [name, rules] : opaque) {
    const std::string_view hint =
        rules != nullptr
            ? rules->profiling_hint
            : "build it with ET_EVENT_TRACER_ENABLED and turn on its own profiling, if it has any";
    notes.push_back(
        note(fmt::format("{} is opaque: it logged nothing about its inside. To see in, {}.", name, hint)));
  }
  if (has_estimates)
    notes.push_back(
        note("≈ estimated: Core ML times the whole prediction and shares that out by its cost model."));
}

}  // namespace

Line fact_line(const std::string& label, const std::vector<Line>& facts) {
  Line line = {{fmt::format("{:<9} ", label), Style::kAccent}};
  for (const Line& each : facts) {
    if (line.size() > 1) line.push_back({" · ", Style::kDim});
    line.insert(line.end(), each.begin(), each.end());
  }
  return line;
}

Overview::Overview(const Profile& profile, const ReportOptions& options)
    : profile_(profile),
      groups_(group_inferences(profile)),
      scale_(scale_of(profile.timebase, profile.timebase.output_unit(options.unit))),
      figures_{options.unit} {}

Json Overview::head() const {
  Json summary = Json::array();
  for (const Group& group : groups_) {
    const Summary latency = summarize(group.latencies);
    const std::optional<FirstRun> first = first_run(profile_, group);
    Json split = Json::object();
    for (const Bucket& backend : roll_up(group, {By::kBackend}))
      split[backend.key] = json_number(backend.self / latency.mean);
    summary.push_back(Fields()
                          .labels(group)
                          .add("runs", group.runs.size())
                          .unit(scale_.unit)
                          .number("min", scale_(latency.min))
                          .number("p50", scale_(latency.p50))
                          .number("p90", scale_(latency.p90))
                          .number("p99", scale_(latency.p99))
                          .number("max", scale_(latency.max))
                          .number("avg", scale_(latency.mean))
                          .number("first", first ? std::optional(scale_(first->latency)) : std::nullopt)
                          .add("split", std::move(split))
                          .done());
  }
  Json counters = Json::object();
  for (const auto& [name, samples] : counter_samples(*profile_.timings))
    counters[name] = json_number(mean(samples));
  return Fields()
      .unit(scale_.unit)
      .add("summary", std::move(summary))
      .add("counters", std::move(counters))
      .done();
}

Line Overview::latency_line(const Group& group) const {
  const std::size_t dumps = group.dump_medians(group.latencies).size();
  std::vector<Line> facts = {
      {{counted(group.runs.size(), "run") + (dumps > 1 ? " in " + counted(dumps, "dump") : "")}}};
  if (group.runs.size() == 1) {
    facts.push_back(fact("latency", time(group.latencies.front())));
  } else {
    facts.push_back(fact("p50", time(median(group.latencies))));
    facts.push_back(fact("p90", time(percentile(group.latencies, 0.9))));
    facts.push_back({{"mean " + time(mean(group.latencies))}});
    if (const auto first = first_run(profile_, group)) facts.push_back({{"first " + time(first->latency)}});
  }
  return fact_line(group.title(), facts);
}

Line Overview::load_line() const {
  const std::vector<double> loads = load_times(profile_);
  if (loads.size() <= 1) return fact_line("load", {{{loads.empty() ? "not recorded" : time(loads.front())}}});
  return fact_line("load", {{{counted(loads.size(), "load")}},
                            {{"p50 " + time(median(loads))}},
                            {{"max " + time(percentile(loads, 1))}}});
}

std::vector<Line> Overview::lead(const Group& group) const {
  std::vector<Line> lines = {latency_line(group)};
  if (&group == groups_.data()) {
    lines.push_back(load_line());
    for (const auto& [name, samples] : counter_samples(*profile_.timings)) {
      if (contains(name, "cycle_cntr"))
        lines.push_back(
            fact_line("NPU", {{{with_thousands(mean(samples)), Style::kBold}, {" cycles per inference"}}}));
    }
  }
  std::vector<Line> split;
  for (const Bucket& backend : roll_up(group, {By::kBackend})) {
    const std::string name = backend.is_symbol ? backend.key : backend.key.substr(1, backend.key.size() - 2);
    split.push_back(fact(name, percent(backend.self / mean(group.latencies))));
  }
  lines.push_back(fact_line("split", split));
  return lines;
}

std::vector<Line> Overview::notes(const Group& group) const {
  std::vector<Line> lines;
  if (const auto first = first_run(profile_, group); first && first->skews_mean) {
    lines.push_back(
        caution(fmt::format("A cold first run ({:.1f}× the median) skews the means; --warmup {} skips it.",
                            first->latency / first->typical, group.runs.front().number + 1)));
  }
  add_delegate_notes(group, lines);
  const auto has_outer_module = [](const Block* block) {
    return std::ranges::any_of(block->rows, [](const Row& row) { return row.symbol.has_outer_module(); });
  };
  if (std::ranges::any_of(group.blocks, has_outer_module))
    lines.push_back(note(fmt::format("Some rows may be in a deeper module: {}.", kOuterModuleAdvice)));
  return lines;
}

Section Overview::closing() const {
  Section section;
  if (groups_.empty()) {
    section.lead = {fact_line("inference", {{{"none ran to its end"}}}), load_line()};
    section.notes.push_back(note("`inspect load` breaks the load down; --json lists every event."));
  }
  if (const std::size_t failed = profile_.runs_of(BlockKind::kFailedInference).size(); failed > 0) {
    section.notes.push_back(
        caution(counted(failed, "incomplete run") + " failed midway and is not in these figures."));
  }
  if (logged_intermediates(profile_)) {
    section.notes.push_back(
        caution("Logged intermediate values inflate these times; record without them to measure speed."));
  }
  if (!profile_.record && !groups_.empty() && profile_.warnings.find(warning::kRecordMismatch) == nullptr) {
    section.notes.push_back(note("Add --etrecord FILE to see each row's operator, module and source line."));
  }
  return section;
}

}  // namespace etinspect
