#include "report/pictures/page_data.h"

#include <algorithm>
#include <numeric>

#include "base/lists.h"
#include "base/parallel.h"
#include "base/text.h"
#include "model/type_text.h"
#include "report/time/caveats.h"
#include "report/time/work_report.h"
#include "table/selection.h"
#include "time/latency.h"
#include "time/timeline.h"
#include "time/tokens.h"

namespace etinspect {
namespace {

/// At most, to the page, the tags included, and to each summary.
constexpr std::size_t kAddedKeys = 10;

/// Many nodes share a stack trace, so each is written once and referred to by number.
class StackTable {
 public:
  Json number_of(const Row& row) {
    const auto node = std::ranges::find_if(
        row.location.nodes, [&](const Node* each) { return each->stack && each->op == row.location.op; });
    if (node == row.location.nodes.end() || row.location.source == nullptr) return nullptr;
    const auto [entry, is_new] = numbers_.try_emplace((*node)->stack.get(), stacks_.size());
    if (is_new) stacks_.push_back(field_type::json_of(stack_of(**node), {}));
    return entry->second;
  }
  Json take() { return std::move(stacks_); }

 private:
  std::map<const StackTrace*, std::size_t> numbers_;
  Json stacks_ = Json::array();
};

Json page_rows(const std::vector<WorkItem>& items, const RollUp& modules, StackTable& stacks) {
  const Selected rows =
      select_rows(items,
                  {.columns = {"key", "role", "name", "instruction", "backend", "link", "module", "source",
                               "unit", "calls", "self", "typical", "typical_share", "p90", "estimated",
                               "macs", "bytes", "macs_per_second", "device"}},
                  {});
  Json::array_t list(items.size(), Json::object());
  parallel_for(items.size(),
               worker_count(items.size() * items.front().group->runs.size(), kSamplesWorthAThread),
               [&](std::size_t i) {
                 with_room(list[i], rows.columns.size());
                 for (const Selected::Column& column : rows.columns) {
                   if (Json value = rows.flat(i, column); !value.is_null() && value != false)
                     list[i][column.name] = std::move(value);
                 }
               });
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (items[i].share) list[i]["frames"] = frames_of(*items[i].work, modules);
    const Row& row = items[i].work->main_row();
    list[i]["stack"] = stacks.number_of(row);
    if (row.kind != Kind::kDelegate && row.location.type != nullptr)
      list[i]["shape"] = shape_with_bounds(*row.location.type);
    if (const std::string_view whole = items[i].work->whole_op(); !whole.empty()) list[i]["part_of"] = whole;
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

void add_page_data(Json& page, const Overview& overview, const RollUp& modules) {
  StackTable stacks;
  with_room(page, kAddedKeys);
  const TokenAnalysis tokens = analyze_tokens(overview.profile, overview.groups);
  for (std::size_t i = 0; i < overview.groups.size(); ++i) {
    const Group& group = overview.groups[i];
    std::vector<WorkItem> work = ranked_work(overview, group, group.runtime());
    // A flame graph is in execution order.
    std::ranges::sort(work, {}, &WorkItem::work);
    Json clocks = Json::array();
    for (const Track& track : group.backend_tracks()) {
      std::vector<WorkItem> layers = ranked_work(overview, group, track);
      std::ranges::sort(layers, {}, &WorkItem::work);
      clocks.push_back({{"title", track.measure.title()},
                        {"description", track.measure.description()},
                        {"typical", layers.front().scale(group.typical(track))},
                        {"first", work.size()},
                        {"count", layers.size()}});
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
    Json& summary = with_room(page["summary"][i], kAddedKeys);
    summary.update({{"title", group.title()},
                    {"latencies", overview.scale.all(group.latency().ticks)},
                    {"numbers", numbers},
                    {"positions", positions},
                    {"outliers", find_outliers(group.latency().ticks)},
                    {"notes", plain_lines(caveats(overview, group))},
                    {"clocks", clocks},
                    {"in_sums", in_sums}});
    summary["rows"] = page_rows(work, modules, stacks);
    summary["timeline"] = typical_run(overview, group, work);
  }
  const Profile& profile = overview.profile;
  const std::vector<double> loads = load_times(profile);
  page["load"] = loads.empty() ? Json() : Json(overview.scale(median(loads)));
  page["file"] = profile.timings->dumps.front().name;
  page["dumps"] = profile.timings->dumps.size();
  page["closing"] = plain_lines(closing_section(overview).notes);
  page["stacks"] = stacks.take();
}

}  // namespace etinspect
