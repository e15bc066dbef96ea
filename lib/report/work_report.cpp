#include "report/work_report.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/text.h"
#include "report/caveats.h"
#include "report/headline.h"

namespace etinspect {
namespace {

constexpr std::size_t kHottest = 20;

std::vector<WorkItem> work_items(const Overview& overview, const Group& group,
                                 const std::vector<Work>& pieces) {
  const double latency = mean(group.latency.ticks);
  const std::vector<double> typical = group.typical_of_each(pieces);
  const double whole = std::accumulate(typical.begin(), typical.end(), 0.0);
  std::vector<WorkItem> items;
  items.reserve(pieces.size());
  for (const Work& work : pieces) {
    WorkItem& item = items.emplace_back(WorkItem{
        &overview, &group, &work, scale_of(work.own_unit, overview.scale), {}, typical[items.size()]});
    if (!work.row().summed) continue;
    item.share = Share{work.mean / latency};
    item.typical_share = Share{item.typical / whole};
  }
  return items;
}

std::optional<std::string> kernel_label(const WorkItem& item) {
  const Row& row = item.work->row();
  return row.kind == Kind::kBackend ? row.label() : row.backend;
}

double calls_of(const WorkItem& item) { return item.work->role == Role::kRuntime ? 1 : item.work->calls; }

void add_naming_columns(TableOf<WorkItem>& table, bool linked) {
  table.footnote([](auto& item) { return item.work->place.link == Link::kInferred; },
                 "~ inferred from the order or the names of the kernels.");
  table.footnote([](auto& item) { return item.work->role == Role::kRemainder; },
                 "(unattributed): in a delegate call, but in none of the events that it logged.");
  table.footnote([](auto& item) { return item.scale.unit == Unit::kTicks; },
                 "The rate of these ticks is unknown; --backend-unit NAME=UNIT says what they are.");
  table.compose({linked ? "op" : "event", 0, Fit::kCutEnd}, [](const WorkItem& item) {
    const Role role = item.work->role;
    const bool is_named = role == Role::kKernel || role == Role::kBackendKernel || role == Role::kApplication;
    return Text{(item.work->row().reading.estimated ? "≈ " : "") + item.work->name(),
                is_named ? Style::kPlain : Style::kDim};
  });
  table.compose({.heading = "part of", .expendable = 2, .fit = Fit::kCutEnd, .style = Style::kDim},
                [](auto& item) { return Text{std::string(item.work->whole_op())}; });
  table.compose(module_look(),
                [](auto& item) { return module_cell(item.work->place.module, item.work->place.link); });
  table.show("source", source_look(1));
  if (table.has([](auto& item) { return calls_of(item) != 1; })) table.show("calls", {.expendable = 3});
  table.show("shape", aside(6, Fit::kWhole));
  table.compose(aside(5, Fit::kCutEnd, "kernel"), [](const WorkItem& item) {
    const std::string label = kernel_label(item).value_or("");
    return Text{contains(item.work->name(), label) ? "" : label};
  });
  // Only the instruction tells one partition's phases from another's.
  const auto is_unlinked_phase = [](const WorkItem& item) {
    const Backend* rules = item.work->row().rules;
    return item.work->role == Role::kBackendKernel && !item.work->place.linked() &&
           (rules == nullptr || !rules->logs_kernels);
  };
  if (!linked || table.has(is_unlinked_phase)) table.show("instruction", aside(2));
}

Section hottest(const Overview& overview, const Group& group) {
  TableOf table(ranked_work(overview, group), kHottest);
  table.show("typical_share", {.heading = "share", .summed = true});
  table.bar(0, [](auto& item) { return item.typical; });
  table.show("typical", {.heading = group.runs.size() > 1 ? "median" : "time", .summed = true});
  if (group.runs.size() > 1) table.show("self", {.heading = "mean", .expendable = 4, .summed = true});
  add_naming_columns(table, overview.profile.record || overview.profile.program);
  return {headline(overview, group), table, caveats(overview, group)};
}

Section own_clocks(const Overview& overview, const Group& group) {
  if (group.unsummed_work.empty()) return {};
  TableOf table(unsummed_work(overview, group), kHottest);
  table.show("typical", {"median"});
  if (group.runs.size() > 1) table.show("self", {"mean", 4});
  add_naming_columns(table, overview.profile.record || overview.profile.program);
  return {{{{"As the backend measured them", Style::kAccent},
            {"  on its own clock or overlapping, so in no sum", Style::kDim}}},
          table};
}

template <auto kItemsOf>
std::vector<WorkItem> of_all_groups(const Overview& overview) {
  std::vector<WorkItem> items;
  for (const Group& group : overview.groups)
    std::ranges::move(kItemsOf(overview, group), std::back_inserter(items));
  return items;
}

struct WorkHead {
  const Overview* overview = nullptr;

  static const Fields<WorkHead>& fields() {
    static const auto kFields =
        Fields<WorkHead>()
            .include(overview_fields)
            .add("by", "", [](auto&) { return std::string_view("work"); })
            .add("own_clock", "What backends timed on clocks of their own, or twice",
                 [](auto& head) { return of_all_groups<unsummed_work>(*head.overview); });
    return kFields;
  }
};

}  // namespace

const Summary& WorkItem::times() const {
  if (!summary) summary = summarize(group->series(*work).ticks);
  return *summary;
}

const Fields<WorkItem>& WorkItem::fields() {
  static const auto kFields =
      Fields<WorkItem>()
          .include(label_fields<&WorkItem::group>)
          .add("key", "What the table calls it", [](auto& item) { return item.work->name(); })
          .searched()
          .add("role", "kernel, backend, inserted, remainder, opaque, runtime, application or unprofiled",
               [](auto& item) { return item.work->role; })
          .add("name", "As logged", [](auto& item) { return item.work->row().event->name; })
          .searched()
          .add<kernel_label>("label", "A backend's name for it")
          .searched()
          .add("kind", "", [](auto& item) { return item.work->row().kind; })
          .add("instruction", "",
               [](auto& item) {
                 return item.work->role == Role::kRuntime ? std::nullopt
                                                          : item.work->row().event->instruction;
               })
          .add("backend", "", [](auto& item) { return item.work->place.backend; })
          .add("link", "exact, inferred or none", [](auto& item) { return item.work->place.link; })
          .add("op", "", [](auto& item) { return op_name(item.work->place.op); })
          .searched()
          .add("module", "", [](auto& item) { return item.work->place.module; })
          .searched()
          .add("source", "", [](auto& item) { return source_line(*item.work->place.symbol); })
          .add("shape", "",
               [](auto& item) {
                 return shape_of(item.work->row().kind == Kind::kDelegate ? nullptr
                                                                          : item.work->row().symbol.type);
               })
          .add("estimated", "", [](auto& item) { return item.work->row().reading.estimated; })
          .add("unit", "", [](auto& item) { return item.scale.unit; })
          .add<calls_of>("calls")
          .add("self", "The mean per inference",
               [](auto& item) { return amount(item.work->mean, item.scale); })
          .add<&WorkItem::share>("share", "Of the mean latency")
          .add("self_p50", "", [](auto& item) { return amount(item.times().p50, item.scale); })
          .add("typical", kTypicalDoc, [](auto& item) { return amount(item.typical, item.scale); })
          .add<&WorkItem::typical_share>("typical_share", "Of the sum of `typical`")
          .include(summary_fields)
          .add("original_op", "As its author called it, before decomposition",
               [](auto& item) { return item.work->row().symbol.original_op; })
          .include(cost_fields)
          .add("samples", "", [](auto& item) { return item.scale.all(item.group->series(*item.work).ticks); })
          .with("--samples");
  return kFields;
}

std::vector<WorkItem> ranked_work(const Overview& overview, const Group& group) {
  std::vector<WorkItem> items = work_items(overview, group, group.work);
  std::ranges::stable_sort(items, std::greater(), &WorkItem::typical);
  return items;
}

std::vector<WorkItem> unsummed_work(const Overview& overview, const Group& group) {
  std::vector<WorkItem> items = work_items(overview, group, group.unsummed_work);
  std::ranges::stable_sort(items, {}, [](const WorkItem& item) {
    return std::tuple(!item.work->row().reading.overlaps, item.work->own_unit, -item.typical);
  });
  return items;
}

std::vector<Section> work_sections(const Overview& overview) {
  std::vector<Section> sections;
  for (const Group& group : overview.groups) {
    sections.push_back(hottest(overview, group));
    sections.push_back(own_clocks(overview, group));
  }
  sections.push_back(closing_section(overview));
  return sections;
}

Report work_report(const Overview& overview) {
  return {.command = "events",
          .warnings = overview.profile.warnings,
          .head = std::vector{WorkHead{&overview}},
          .rows = [&overview] { return of_all_groups<ranked_work>(overview); },
          .sections = [&overview] { return work_sections(overview); }};
}

ReportSchema work_schema() { return report_schema<WorkHead, WorkItem>("work", "events"); }

}  // namespace etinspect
