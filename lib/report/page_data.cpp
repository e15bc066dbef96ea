#include "report/page_data.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "profile/latency.h"
#include "profile/timeline.h"
#include "report/fields.h"
#include "report/hot_spots.h"

namespace etinspect {
namespace {

/// Many nodes share a stack trace, so each is written once and referred to by number.
class StackTable {
 public:
  Json number_of(const Row& row) {
    const auto node = std::ranges::find_if(
        row.symbol.nodes, [&](const Node* each) { return each->stack && each->op == row.symbol.op; });
    if (node == row.symbol.nodes.end() || row.symbol.source == nullptr) return nullptr;
    const auto [entry, is_new] = numbers_.try_emplace((*node)->stack.get(), stacks_.size());
    if (is_new) stacks_.push_back(stack_json(**node));
    return entry->second;
  }
  Json take() { return std::move(stacks_); }

 private:
  std::map<const StackTrace*, std::size_t> numbers_;
  Json stacks_ = Json::array();
};

Json page_rows(const Overview& overview, const Group& group, const std::vector<Bucket>& work,
               const RollUp& modules, StackTable& stacks) {
  const Rows rows = work_rows(overview, group, work);
  Json list = Json::array();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Part& part = work[i].parts.front();
    Json row = Json::object();
    for (const char* field : {"what", "name", "instruction", "backend", "link", "module", "shape", "unit",
                              "calls", "self", "share", "p50", "p90"}) {
      if (!member(rows[i], field).is_null()) row[field] = member(rows[i], field);
    }
    if (part.row->reading.estimated) row["estimated"] = true;
    if (part.row->symbol.source != nullptr) row["source"] = field_text(member(rows[i], "source"));
    if (part.row->summed) row["frames"] = frames_of(part, modules);
    row["stack"] = stacks.number_of(*part.row);
    list.push_back(std::move(row));
  }
  return list;
}

/// The run nearest the median, as [page row, lane, start, length].
Json typical_run(const Overview& overview, const Group& group, const std::vector<Bucket>& work) {
  constexpr std::size_t kMostSpans = 20'000;
  std::vector<std::size_t> order(group.runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return group.latencies[i]; });
  const std::size_t typical = order[(order.size() - 1) / 2];
  std::map<const Row*, std::size_t> page_row;
  for (std::size_t i = 0; i < work.size(); ++i) {
    for (const Part& part : work[i].parts) page_row[part.row] = i;
  }
  Json spans = Json::array();
  bool is_cut = false;
  walk_timeline(overview.profile(), {group.runs[typical]},
                [&](const SelectedRun& run, std::span<const PlacedSpan> placed) {
                  const Block& block = overview.profile().blocks[run.block];
                  for (const PlacedSpan& span : placed) {
                    const Row& row = block.rows[span.row];
                    // An OPERATOR_CALL stands for its kernel, and the whole width for the method.
                    if (row.kind == Kind::kKernel || row.kind == Kind::kMethod || !page_row.contains(&row))
                      continue;
                    if (is_cut |= spans.size() == kMostSpans; is_cut) break;
                    std::size_t lane = 0;
                    for (const Row* inner = &row; inner->kind == Kind::kBackend && inner->parent;
                         inner = &block.rows[*inner->parent])
                      ++lane;
                    spans.push_back({page_row.at(&row), lane, overview.scale()(span.start),
                                     overview.scale()(span.ticks)});
                  }
                });
  return {{"run", group.runs[typical].number},
          {"latency", overview.scale()(group.latencies[typical])},
          {"cut", is_cut},
          {"spans", std::move(spans)}};
}

std::vector<std::string> plain_text(const std::vector<Line>& lines) {
  std::vector<std::string> texts;
  for (const Line& line : lines) {
    std::string& text = texts.emplace_back();
    for (const Text& part : line) text += part.text;
  }
  return texts;
}

}  // namespace

std::vector<std::string> frames_of(const Part& part, const RollUp& modules) {
  std::vector<std::string> frames;
  const Key module = key_of(part, {By::kModule, modules.depth, modules.fold});
  if (module.is_symbol && !module.text.empty()) {
    for (const std::string_view name : split(module.text, '.')) frames.emplace_back(name);
  } else if (!module.is_symbol && part.row->backend) {
    frames.push_back(*part.row->backend);
  }
  const bool is_remainder = part.row->kind == Kind::kDelegate && !part.row->is_opaque();
  frames.push_back(is_remainder ? "(unattributed)" : key_of(part, {By::kOp}).text);
  return frames;
}

Json page_data(const Overview& overview, const RollUp& modules) {
  Json page = overview.head();
  StackTable stacks;
  for (std::size_t i = 0; i < overview.groups().size(); ++i) {
    const Group& group = overview.groups()[i];
    std::vector<Bucket> work = pieces_of_work(group);
    std::ranges::move(own_clock_events(group), std::back_inserter(work));
    std::vector<std::size_t> numbers;
    for (const SelectedRun& run : group.runs) numbers.push_back(run.number);
    page["summary"][i].update(Fields()
                                  .add("title", group.title())
                                  .add("latencies", overview.scale().all(group.latencies))
                                  .add("numbers", numbers)
                                  .add("outliers", find_outliers(group.latencies))
                                  .add("notes", plain_text(overview.notes(group)))
                                  .add("rows", page_rows(overview, group, work, modules, stacks))
                                  .add("timeline", typical_run(overview, group, work))
                                  .done());
  }
  const Profile& profile = overview.profile();
  const std::vector<double> loads = load_times(profile);
  page["load"] = loads.empty() ? Json() : Json(overview.scale()(median(loads)));
  page["file"] = profile.timings->dumps.front().name;
  page["dumps"] = profile.timings->dumps.size();
  page["notes"] = plain_text(overview.closing().notes);
  page["stacks"] = stacks.take();
  return page;
}

}  // namespace etinspect
