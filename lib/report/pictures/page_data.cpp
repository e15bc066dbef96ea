#include "report/pictures/page_data.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <span>
#include <unordered_map>

#include "base/lists.h"
#include "base/parallel.h"
#include "base/text.h"
#include "link/runs/workload.h"
#include "model/type_text.h"
#include "report/pictures/page_graph.h"
#include "report/pictures/page_story.h"
#include "report/time/caveats.h"
#include "report/time/work_report.h"
#include "table/selection.h"
#include "time/latency.h"
#include "time/timeline.h"
#include "time/tokens.h"

namespace etinspect {
namespace {

/// At most, to the page, the tags included, and to each summary.
constexpr std::size_t kAddedKeys = 16;

Json stack_of_row(const Row& row, PageStacks& stacks) {
  const auto node = std::ranges::find_if(
      row.location.nodes, [&](const Node* each) { return each->stack && each->op == row.location.op; });
  if (node == row.location.nodes.end() || row.location.source == nullptr) return nullptr;
  return stacks.number_of(**node);
}

/// One of the group's blocks, if they all ran the same method and the ETRecord has its graph.
const Block* block_with_graph(const Group& group) {
  const Block* first = group.blocks.front();
  const bool is_one =
      std::ranges::all_of(group.blocks, [&](const Block* block) { return block->symbols == first->symbols; });
  return is_one && first->symbols != nullptr && !first->symbols->graph.nodes.empty() ? first : nullptr;
}

/// The nodes that the row is the time of. A delegate call has none: its time is its partition's.
std::vector<NodeId> nodes_of_row(const Row& row) {
  if (row.kind == Kind::kDelegate || row.location.graph == nullptr) return {};
  return mapped(row.location.nodes, [&](const Node* node) {
    return static_cast<NodeId>(node - row.location.graph->nodes.data());
  });
}

/// What `--by` gives for the work of one track, which is the page's rows from `first` on. A sum's median is
/// not the sum of its rows' medians, so the page cannot work these out.
Json page_groupings(const Group& group, const Track& track, std::span<const WorkItem> work, std::size_t first,
                    const RollUp& modules) {
  std::unordered_map<const Work*, std::size_t> page_row;
  for (std::size_t i = 0; i < work.size(); ++i) page_row[work[i].work] = first + i;
  Json groupings = Json::object();
  for (const By by : {By::kOp, By::kOriginal, By::kModule, By::kSource, By::kBackend}) {
    Json::array_t sums;
    for (const Bucket& bucket : roll_up(group, track, {by, modules.modules})) {
      const Scale& scale = work.front().scale;
      sums.push_back({{"key", bucket.key.text},
                      {"named", bucket.key.is_symbol},
                      {"typical", scale(bucket.typical)},
                      {"total", scale(bucket.typical_total)},
                      {"rows", mapped(bucket.work, [&](const Work* each) { return page_row.at(each); })}});
    }
    groupings[name_of(by)] = std::move(sums);
  }
  return groupings;
}

Json page_rows(const std::vector<WorkItem>& items, const RollUp& modules, PageStacks& stacks) {
  const Selected rows = select_rows(
      items,
      {.columns = {"key",           "role",   "name",       "instruction", "backend", "link",
                   "module",        "source", "unit",       "calls",       "self",    "typical",
                   "typical_share", "p90",    "estimated",  "macs",        "bytes",   "macs_per_second",
                   "device",        "op",     "original_op"}},
      {});
  Json::array_t list(items.size(), Json::object());
  parallel_for(items.size(),
               worker_count(items.size() * items.front().group->runs.size(), kSamplesWorthAThread),
               [&](std::size_t i) {
                 reserve_keys(list[i], rows.columns.size());
                 for (const Selected::Column& column : rows.columns) {
                   if (Json value = rows.flat(i, column); !value.is_null() && value != false)
                     list[i][column.name] = std::move(value);
                 }
               });
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (items[i].share) list[i]["frames"] = frames_of(*items[i].work, modules);
    const Row& row = items[i].work->main_row();
    list[i]["stack"] = stack_of_row(row, stacks);
    if (std::vector<NodeId> nodes = nodes_of_row(row); !nodes.empty()) list[i]["nodes"] = std::move(nodes);
    if (row.kind != Kind::kDelegate && row.location.type != nullptr)
      list[i]["shape"] = shape_with_bounds(*row.location.type);
    if (const std::string_view whole = items[i].work->decomposed_from(); !whole.empty())
      list[i]["part_of"] = whole;
    if (items[i].cost().is_bound) list[i]["is_bound"] = true;
  }
  return list;
}

/// The run nearest the median, as [page row, lane, start, length].
Json typical_run(const Overview& overview, const Group& group, const std::vector<WorkItem>& work) {
  constexpr std::size_t kMostSpans = 20'000;
  std::vector<std::size_t> order(group.runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return group.latency().ticks[i]; });
  const std::size_t typical = order[(order.size() - 1) / 2];
  std::map<const Row*, std::size_t> page_row;
  for (std::size_t i = 0; i < work.size(); ++i) {
    for (const Part& part : work[i].work->parts) page_row[part.row] = i;
  }
  Json spans = Json::array();
  bool is_cut = false;
  walk_timeline(
      overview.profile, {group.runs[typical]},
      [&](const SelectedRun& run, std::span<const PlacedSpan> placed) {
        const Block& block = overview.profile.blocks[run.block];
        for (const PlacedSpan& span : placed) {
          const Row& row = block.rows[span.row];
          // An OPERATOR_CALL stands for its kernel, and the whole width for the method.
          if (row.kind == Kind::kKernel || row.kind == Kind::kMethod || !page_row.contains(&row)) continue;
          // A backend's totals have no start, and can outlast the run.
          if (row.reading.overlaps && row.reading.is_phase) continue;
          if (is_cut |= spans.size() == kMostSpans; is_cut) break;
          std::size_t lane = 0;
          for (const Row* inner = &row; inner->kind == Kind::kBackend && inner->parent;
               inner = &block.rows[*inner->parent])
            lane += inner->reading.overlaps && inner->reading.is_phase ? 0 : 1;
          spans.push_back({page_row.at(&row), lane, overview.scale(span.start), overview.scale(span.ticks)});
        }
      });
  return {{"run", group.runs[typical].number},
          {"latency", overview.scale(group.latency().ticks[typical])},
          {"cut", is_cut},
          {"spans", std::move(spans)}};
}

}  // namespace

void add_page_data(Json& page, const Overview& overview, const RollUp& modules,
                   const MeasuredMemory& measured) {
  PageStacks stacks;
  Json graphs = Json::array();
  std::map<const Method*, std::size_t> graph_numbers;
  reserve_keys(page, kAddedKeys);
  const TokenAnalysis tokens = analyze_tokens(overview.profile, overview.groups);
  for (std::size_t i = 0; i < overview.groups.size(); ++i) {
    const Group& group = overview.groups[i];
    std::vector<WorkItem> work = ranked_work(overview, group, group.runtime());
    // A flame graph is in execution order.
    std::ranges::sort(work, {}, &WorkItem::work);
    Json groupings = page_groupings(group, group.runtime(), work, 0, modules);
    Json clocks = Json::array();
    for (const Track& track : group.backend_tracks()) {
      std::vector<WorkItem> layers = ranked_work(overview, group, track);
      std::ranges::sort(layers, {}, &WorkItem::work);
      clocks.push_back({{"title", track.measure.title()},
                        {"description", track.measure.description()},
                        {"typical", layers.front().scale(group.typical(track))},
                        {"first", work.size()},
                        {"count", layers.size()},
                        {"groupings", page_groupings(group, track, layers, work.size(), modules)}});
      append(work, std::move(layers));
    }
    const std::size_t in_sums = work.size();
    append(work, other_figures(overview, group));
    std::vector<std::size_t> numbers;
    std::vector<std::size_t> positions;
    for (const SelectedRun& run : group.runs) {
      numbers.push_back(run.number);
      if (tokens.positions.contains(run.run)) positions.push_back(tokens.positions.at(run.run));
    }
    Json& summary = reserve_keys(page["summary"][i], kAddedKeys);
    summary.update({{"title", group.title()},
                    {"latencies", overview.scale.all(group.latency().ticks)},
                    {"numbers", numbers},
                    {"positions", positions},
                    {"outliers", find_outliers(group.latency().ticks)},
                    {"notes", plain_lines(caveats(overview, group))},
                    {"input_shapes", mapped(distinct_shapes(group.runs), shapes_text)},
                    {"in_sums", in_sums}});
    summary["clocks"] = std::move(clocks);
    summary["groupings"] = std::move(groupings);
    if (const Block* block = block_with_graph(group)) {
      const auto [entry, is_new] = graph_numbers.try_emplace(block->symbols, graphs.size());
      if (is_new)
        graphs.push_back(
            page_graph(delegation_of(*block->symbols, &overview.profile, block->planned), stacks));
      summary["graph"] = entry->second;
    }
    summary["rows"] = page_rows(work, modules, stacks);
    summary["timeline"] = typical_run(overview, group, work);
  }
  const Profile& profile = overview.profile;
  const std::vector<double> loads = load_times(profile);
  page["load"] = loads.empty() ? Json() : Json(overview.scale(median(loads)));
  page["file"] = profile.timings->dumps.front().name;
  page["dumps"] = profile.timings->dumps.size();
  page["closing"] = plain_lines(closing_section(overview).notes);
  page["record"] = profile.record ? Json(profile.record->name) : Json();
  page["program"] = profile.program ? Json(profile.program->name) : Json();
  add_page_story(page, overview, tokens, measured);
  page["graphs"] = std::move(graphs);
  page["stacks"] = stacks.take();
}

}  // namespace etinspect
