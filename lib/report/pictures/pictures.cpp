#include "report/pictures/pictures.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "model/type_text.h"
#include "report/pictures/page_data.h"
#include "report/pictures/page_graph.h"
#include "time/stacked_work.h"
#include "time/timeline.h"

namespace etinspect {
namespace {

Json span_arguments(const Row& row) {
  Json arguments = Json::object();
  const auto add = [&](const char* key, const Json& value) {
    if (!value.is_null()) arguments[key] = value;
  };
  add("op", or_null(row.op()));
  add("module", or_null(row.location.module));
  add("source", row.location.source == nullptr ? Json() : Json(SourceLine{row.location.source}.flat()));
  add("shape", row.location.type == nullptr ? Json() : Json(shape_text(row.location.type->shape)));
  add("link", row.location.link == Link::kInferred ? Json(name_of(row.location.link)) : Json());
  add("instruction", or_null(row.event->instruction));
  add("backend", or_null(row.location.backend));
  add("device", row.reading.device ? Json(name_of(*row.reading.device)) : Json());
  add("id", row.reading.label.empty() ? Json() : Json(row.event->name));
  add("estimated", row.reading.estimated ? Json(true) : Json());
  return arguments;
}

/// Empty for the runtime's own track.
std::string own_track(const Row& row, bool is_scaled) {
  if (!row.reading.own_unit && !row.reading.estimated) return {};
  const std::string backend = row.location.backend.value_or("backend");
  if (row.reading.estimated) return backend + ": estimates, placed at the delegate call";
  return fmt::format("{}: backend's clock in {}, placed at the delegate call{}", backend,
                     name_of(*row.reading.own_unit), is_scaled ? " and scaled to fit it" : "");
}

void write_timeline(const Profile& profile, TimelineSink& sink) {
  const std::optional<double> tick = profile.timebase.nanoseconds_per_tick();
  const auto nanoseconds = [scale = tick.value_or(1)](double ticks) {
    return static_cast<std::int64_t>(std::min(ticks * scale + 0.5, 4e18));
  };
  std::vector<std::size_t> first_kinds;
  for (const Block& block : profile.blocks) {
    first_kinds.emplace_back();
    for (const Row& row : block.rows) {
      const std::size_t kind = sink.define(row.label(), name_of(row.kind), span_arguments(row));
      if (&row == block.rows.data()) first_kinds.back() = kind;
    }
  }
  std::vector<TimelineSpan> main_track;
  walk_timeline(profile, profile.runs, [&](const SelectedRun& run, std::span<const PlacedSpan> spans) {
    const Block& block = profile.blocks[run.block];
    std::map<std::string, std::vector<TimelineSpan>> own_tracks;
    main_track.clear();
    for (const PlacedSpan& placed : spans) {
      const Row& row = block.rows[placed.row];
      const std::int64_t start = nanoseconds(placed.start);
      TimelineSpan span{first_kinds[run.block] + placed.row, start,
                        nanoseconds(placed.start + placed.ticks) - start};
      for (const Row* inner = &row; inner->parent; inner = &block.rows[*inner->parent]) ++span.depth;
      if (!placed.metadata.empty()) span.arguments["metadata"] = decode_metadata(row.rules, placed.metadata);
      if (placed.is_scaled) span.arguments[std::string(name_of(*row.reading.own_unit))] = placed.logged;
      if (placed.row == block.root)
        span.arguments.update(
            {{"run", run.number}, {"method", or_null(block.method)}, {"phase", or_null(block.phase)}});
      const std::string track = own_track(row, placed.is_scaled);
      (track.empty() ? main_track : own_tracks[track]).push_back(std::move(span));
    }
    const std::string& dump = profile.timings->dumps[run.run->dump].name;
    // The number keeps apart a file that was given twice.
    const std::string process =
        profile.timings->dumps.size() > 1 ? fmt::format("{} ({})", dump, run.run->dump) : dump;
    sink.add(process, tick ? "runtime" : "runtime: cycles, drawn as nanoseconds", main_track);
    for (auto& [track, own] : own_tracks) sink.add(process, track, own);
  });
}

std::vector<Stack> module_stacks(const Overview& overview, const RollUp& modules) {
  const double nanoseconds = overview.profile.timebase.nanoseconds_per_tick().value_or(1);
  std::vector<Stack> stacks;
  for (const Group& group : overview.groups) {
    for (StackedWork& work : stacked_work(group, modules, overview.profile.timebase)) {
      Stack& stack =
          stacks.emplace_back(Stack{{group.method.value_or("inference")},
                                    work.ticks * static_cast<double>(group.runs.size()) * nanoseconds});
      if (group.phase) stack.frames.push_back(*group.phase);
      append(stack.frames, std::move(work.frames));
    }
  }
  return stacks;
}

}  // namespace

void add_pictures(Report& report, const Overview& overview, const RollUp& modules,
                  const MeasuredMemory& measured) {
  report.timeline = [&overview](TimelineSink& sink) { write_timeline(overview.profile, sink); };
  report.stacks = [&overview, modules] { return module_stacks(overview, modules); };
  report.page = [&overview, modules, measured](Json& page) {
    add_page_data(page, overview, modules, measured);
  };
}

void add_graph_page(Report& report, const std::vector<Delegation>& methods, const std::string& file) {
  report.page = [&methods, file](Json& page) {
    constexpr std::size_t kKeys = 5;
    PageStacks stacks;
    reserve_keys(page, kKeys)["file"] = file;
    page["graphs"] = mapped(methods, [&](const Delegation& method) { return page_graph(method, stacks); });
    page["stacks"] = stacks.take();
  };
}

}  // namespace etinspect
