#include "report/time/work_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/lists.h"
#include "base/text.h"
#include "report/time/caveats.h"
#include "report/time/track_sections.h"

namespace etinspect {
namespace {

constexpr std::size_t kHottest = 20;

/// An item for each `Work`, costliest first. The shares are left unset.
std::vector<WorkItem> work_items(const Overview& overview, const Group& group,
                                 const std::vector<Work>& pieces) {
  std::vector<WorkItem> items;
  items.reserve(pieces.size());
  std::size_t parts = 0;
  for (const Work& work : pieces) {
    items.push_back({&overview, &group, &work, work.measure().scale(overview.scale)});
    parts += work.parts.size();
  }
  parallel_for(items.size(), worker_count(parts * group.runs.size(), kSamplesWorthAThread),
               [&](std::size_t i) { items[i].typical = group.typical(*items[i].work); });
  std::ranges::stable_sort(items, std::greater(), &WorkItem::typical);
  return items;
}

std::optional<std::string> kernel_label(const WorkItem& item) {
  const Row& row = item.work->main_row();
  return row.kind == Kind::kBackend ? row.label() : row.location.backend;
}

double calls_of(const WorkItem& item) { return item.work->role == Role::kRuntime ? 1 : item.work->calls; }

void add_naming_columns(TableOf<WorkItem>& table, bool linked) {
  table.footnote([](auto& item) { return item.work->location().link == Link::kInferred; },
                 "~ inferred from the order or the names of the kernels.");
  table.footnote(
      [](auto& item) {
        return item.work->role == Role::kRemainder && !item.work->is_opaque && !item.work->waits_for_layers;
      },
      "(unattributed): in a delegate call, but in none of the events that it logged.");
  table.footnote([](auto& item) { return item.scale.unit == Unit::kTicks; },
                 "The rate of these ticks is unknown; --backend-unit NAME=UNIT says what they are.");
  table.compose({linked ? "op" : "event", 0, Fit::kCutEnd}, [](const WorkItem& item) {
    const Role role = item.work->role;
    const bool is_named =
        !item.work->waits_for_layers && item.work->main_row().reading.remark != Remark::kTransfer &&
        (role == Role::kKernel || role == Role::kBackendKernel || role == Role::kApplication);
    return Text{(item.work->main_row().reading.estimated ? "≈ " : "") + item.work->name(),
                is_named ? Style::kPlain : Style::kDim};
  });
  table.compose({.heading = "part of", .expendable = 2, .fit = Fit::kCutEnd, .style = Style::kDim},
                [](auto& item) { return Text{std::string(item.work->decomposed_from())}; });
  table.compose(module_look(),
                [](auto& item) { return module_cell(item.work->module(), item.work->location().link); });
  if (table.has([](auto& item) { return item.work->main_row().reading.estimated; })) table.show("device");
  table.show("source", source_look(1));
  if (table.has([](auto& item) { return calls_of(item) != 1; })) table.show("calls", {.expendable = 3});
  table.show("shape", aside(6, Fit::kWhole));
  table.compose(aside(5, Fit::kCutEnd, "kernel"), [](const WorkItem& item) {
    const std::string label = kernel_label(item).value_or("");
    return Text{contains(item.work->name(), label) ? "" : label};
  });
  // Every delegate call logs the same phases, such as copying its inputs. Only the instruction column tells
  // those rows apart.
  const auto is_unlinked_phase = [](const WorkItem& item) {
    const Row& row = item.work->main_row();
    return item.work->role == Role::kBackendKernel && !item.work->location().is_linked() &&
           (row.rules == nullptr || row.reading.is_phase);
  };
  if (!linked || table.has(is_unlinked_phase)) table.show("instruction", aside(2));
}

Table work_table(const Overview& overview, const Group& group, std::vector<WorkItem> items,
                 std::size_t shown) {
  const bool summed = !items.empty() && items.front().share;
  const auto hottest = std::span(items).first(std::min(shown, items.size()));
  const auto piece =
      std::ranges::find_if(hottest, [](auto& item) { return !item.work->decomposed_from().empty(); });
  const Work* hottest_piece = piece == hottest.end() ? nullptr : piece->work;
  TableOf table(std::move(items), shown);
  // A narrow terminal drops the "part of" column, so a footnote says the same for the costliest such row.
  if (hottest_piece != nullptr) {
    table.footnote([=](auto& item) { return item.work == hottest_piece; },
                   fmt::format("{} is part of {}; --by original sums such parts.", hottest_piece->name(),
                               hottest_piece->decomposed_from()));
  }
  table.show("typical_share", {.heading = "share", .summed = summed});
  if (summed) table.bar(0, [](auto& item) { return item.typical; });
  table.show("typical", {.heading = group.runs.size() > 1 ? "median" : "time", .summed = summed});
  if (group.runs.size() > 1) table.show("self", {.heading = "mean", .expendable = 4, .summed = summed});
  add_naming_columns(table, overview.profile.record || overview.profile.program);
  return table;
}

Section other_figures_section(const Overview& overview, const Group& group) {
  constexpr std::size_t kShown = 12;
  TableOf table(other_figures(overview, group), kShown);
  if (table.sheet.rows.empty()) return {};
  table.show("typical", {group.runs.size() > 1 ? "median" : "value"});
  if (group.runs.size() > 1) table.show("self", {"mean", 4});
  table.compose({"event", 0, Fit::kCutEnd}, [](auto& item) { return Text{item.work->name()}; });
  table.show("instruction", aside(2));
  return {{{{"The backend's other figures", Style::kAccent},
            {"  they overlap, so they are in no sum", Style::kDim}}},
          table};
}

std::vector<WorkItem> runtime_work(const Overview& overview, const Group& group) {
  return ranked_work(overview, group, group.runtime());
}

std::vector<WorkItem> backend_work(const Overview& overview, const Group& group) {
  std::vector<WorkItem> items;
  for (const Track& track : group.backend_tracks()) append(items, ranked_work(overview, group, track));
  append(items, other_figures(overview, group));
  return items;
}

template <auto kItemsOf>
std::vector<WorkItem> of_all_groups(const Overview& overview) {
  return joined(overview.groups, [&](const Group& group) { return kItemsOf(overview, group); });
}

struct WorkHead {
  const Overview* overview = nullptr;

  static void declare(Fields<WorkHead>& fields) {
    fields.include(overview_fields)
        .add("by", [](auto&) { return std::string_view("work"); })
        .add("own_clock", "What backends timed on clocks of their own, or twice",
             [](auto& head) { return of_all_groups<backend_work>(*head.overview); });
  }
};

}  // namespace

const Summary& WorkItem::times() const {
  if (!summary) summary = summarize(group->series(*work).ticks);
  return *summary;
}

void WorkItem::declare(Fields<WorkItem>& fields) {
  fields.include(label_fields<&WorkItem::group>)
      .add("key", "What the table calls it", [](auto& item) { return item.work->name(); })
      .searched()
      .add("role", "kernel, backend, inserted, remainder, opaque, runtime, application or unprofiled",
           [](auto& item) { return item.work->role; })
      .add("name", "As logged", [](auto& item) { return item.work->main_row().event->name; })
      .searched()
      .add<kernel_label>("label", "A backend's name for it")
      .searched()
      .add("kind", [](auto& item) { return item.work->main_row().kind; })
      .add("instruction",
           [](auto& item) {
             return item.work->role == Role::kRuntime ? std::nullopt
                                                      : item.work->main_row().event->instruction;
           })
      .add("backend", [](auto& item) { return item.work->backend(); })
      .add("link", "exact, inferred or none", [](auto& item) { return item.work->location().link; })
      .add("op", [](auto& item) { return op_name(item.work->op); })
      .searched()
      .add("module", [](auto& item) { return item.work->module(); })
      .searched()
      .add("source", [](auto& item) { return source_line(*item.work->nearest_location); })
      .add("shape",
           [](auto& item) {
             return shape_of(item.work->main_row().kind == Kind::kDelegate ? nullptr
                                                                           : item.work->location().type);
           })
      .add("estimated", [](auto& item) { return item.work->main_row().reading.estimated; })
      .add("unit", [](auto& item) { return item.scale.unit; })
      .add<calls_of>("calls")
      .add("self", "The mean per inference", [](auto& item) { return amount(item.work->mean, item.scale); })
      .add<&WorkItem::share>("share",
                             "Of the mean latency, or of all the layers in the same GPU time or NPU cycles")
      .add("self_p50", [](auto& item) { return amount(item.times().p50, item.scale); })
      .add("typical", kTypicalDoc, [](auto& item) { return amount(item.typical, item.scale); })
      .add<&WorkItem::typical_share>("typical_share", "Of the sum of `typical`")
      .include(summary_fields)
      .add("original_op", "As its author called it, before decomposition",
           [](auto& item) { return item.work->location().original_op; })
      .include(cost_fields)
      .add("samples", [](auto& item) { return item.scale.all(item.group->series(*item.work).ticks); })
      .with("--samples")
      .add("device", kDeviceDoc, [](auto& item) { return item.work->device; });
}

std::vector<WorkItem> ranked_work(const Overview& overview, const Group& group, const Track& track) {
  std::vector<WorkItem> items = work_items(overview, group, track.work);
  const double mean_total = mean(track.total.ticks);
  const double typical_total = sum_of(track.work, [&](const Work& work) { return group.typical(work); });
  for (WorkItem& item : items) {
    item.share = Share{item.work->mean / mean_total};
    item.typical_share = Share{item.typical / typical_total};
  }
  return items;
}

std::vector<WorkItem> other_figures(const Overview& overview, const Group& group) {
  std::vector<WorkItem> items = work_items(overview, group, group.overlapping_work);
  std::ranges::stable_sort(items, {}, [](const WorkItem& item) { return item.work->measure().unit; });
  return items;
}

std::vector<Section> work_sections(const Overview& overview) {
  std::vector<Section> sections;
  for (const Group& group : overview.groups) {
    add_track_sections(overview, group, sections, [&](const Track& track) {
      return work_table(overview, group, ranked_work(overview, group, track), kHottest);
    });
    sections.push_back(other_figures_section(overview, group));
  }
  sections.push_back(closing_section(overview));
  return sections;
}

Report work_report(const Overview& overview, const ReportOptions& options) {
  return {.command = "events",
          .diagnostics = overview.profile.diagnostics,
          .head = std::vector{WorkHead{&overview}},
          .rows =
              [&overview, options] {
                return options.own_clock ? of_all_groups<backend_work>(overview)
                                         : of_all_groups<runtime_work>(overview);
              },
          .sections = [&overview] { return work_sections(overview); },
          .omits_own_clock = [&overview] { return overview.has_own_clock(); }};
}

ReportSchema work_schema() { return report_schema<WorkHead, WorkItem>("work", "events"); }

}  // namespace etinspect
