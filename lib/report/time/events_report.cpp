#include "report/time/events_report.h"

#include "base/lists.h"
#include "report/time/work_report.h"

namespace etinspect {
namespace {

struct BlockItem {
  std::size_t id = 0;
  const Block* block = nullptr;

  static void declare(Fields<BlockItem>& fields) {
    fields.add<&BlockItem::id>("id")
        .add("name", [](auto& item) { return item.block->name; })
        .include(label_fields<&BlockItem::block>)
        .add("runs", [](auto& item) { return item.block->runs.size(); })
        .add("complete", [](auto& item) { return item.block->kind != BlockKind::kFailedInference; });
  }
};

struct FailureItem {
  const FailedRun* run = nullptr;
  const Timings* timings = nullptr;

  static void declare(Fields<FailureItem>& fields) {
    fields.add("run", "Among its dump's inferences, from 0", [](auto& item) { return item.run->number; })
        .add("method", [](auto& item) { return item.run->site.method; })
        .add("instruction", [](auto& item) { return item.run->site.instruction; })
        .add("op", [](auto& item) { return op_name(item.run->site.op); })
        .add("backend", [](auto& item) { return item.run->site.location.backend; })
        .add("module", [](auto& item) { return item.run->site.location.module; })
        .add("source", [](auto& item) { return source_line(item.run->site.location.source); })
        .add("dump", [](auto& item) { return item.timings->dumps[item.run->dump].name; });
  }
};

struct EventsHead {
  const Overview* overview = nullptr;

  [[nodiscard]] std::vector<BlockItem> blocks() const {
    std::vector<BlockItem> items;
    for (const Block& block : overview->profile.blocks) items.push_back({items.size(), &block});
    return items;
  }

  [[nodiscard]] std::vector<FailureItem> failures() const {
    const Profile& profile = overview->profile;
    return mapped(profile.health.failed_runs, [&](const FailedRun& run) {
      return FailureItem{&run, profile.timings.get()};
    });
  }

  static void declare(Fields<EventsHead>& fields) {
    fields.include(overview_fields)
        .add<&EventsHead::blocks>("blocks")
        .add("failures", "Where each run that failed stopped", [](auto& head) { return head.failures(); });
  }
};

struct NodeItem {
  const Node* node = nullptr;
  bool shape_known = true;

  static void declare(Fields<NodeItem>& fields) {
    fields.include(node_fields)
        .add("stack", [](auto& item) { return stack_of(*item.node); })
        .with("--stacks");
  }
};

struct EventItem {
  const Overview* overview = nullptr;
  /// The `id` of the first row of this row's block.
  std::size_t first_id = 0;
  std::size_t block_id = 0;
  const Block* block = nullptr;
  const Row* row = nullptr;
  Scale scale;
  /// Worked out when first asked for, by the thread that writes the row.
  mutable std::optional<Summary> summary;
  mutable std::optional<Rates> speed;

  [[nodiscard]] const Summary& times() const {
    if (!summary) summary = summarize(block->ticks_per_run(*row));
    return *summary;
  }

  [[nodiscard]] Cost cost() const { return overview->costs.of(*row); }

  [[nodiscard]] const Rates& rates() const {
    if (!speed)
      speed = cost().macs || cost().bytes ? rates_of(cost(), times().p50, row->column->ticks,
                                                     measure_of(*row), overview->profile.timebase)
                                          : Rates();
    return *speed;
  }

  [[nodiscard]] double per_run(double total) const { return total / static_cast<double>(block->runs.size()); }

  [[nodiscard]] std::optional<Amount> self_median() const {
    if (!row->summed) return std::nullopt;
    return amount(row->children.empty() ? times().p50 : median(block->self_ticks_per_run(*row)), scale);
  }

  [[nodiscard]] std::vector<NodeItem> nodes() const {
    return mapped(row->location.nodes, [&](auto* node) {
      return NodeItem{node, row->location.shapes_known};
    });
  }

  [[nodiscard]] Json metadata_in(const Run* run) const {
    return decode_metadata(row->rules, row->column->metadata_in(run->row));
  }

  [[nodiscard]] std::vector<Json> metadata_samples() const {
    return mapped(block->runs, [&](const Run* run) { return metadata_in(run); });
  }

  static void declare(Fields<EventItem>& fields) {
    fields.add("id", [](auto& item) { return item.first_id + (item.row - item.block->rows.data()); })
        .add("parent",
             [](auto& item) {
               return item.row->parent ? std::optional(item.first_id + *item.row->parent) : std::nullopt;
             })
        .add<&EventItem::block_id>("block")
        .include(label_fields<&EventItem::block>)
        .add("name", [](auto& item) { return item.row->event->name; })
        .searched()
        .add("label", "A readable name, where the id is not one",
             [](auto& item) { return unless_empty(item.row->reading.label); })
        .searched()
        .add("kind", "method, operator, kernel, delegate, backend, control or other",
             [](auto& item) { return item.row->kind; })
        .add("instruction", [](auto& item) { return item.row->event->instruction; })
        .add("backend", [](auto& item) { return item.row->location.backend; })
        .add("debug_handles", [](auto& item) { return item.row->location.handles; })
        .add("link", "exact, inferred or none", [](auto& item) { return item.row->location.link; })
        .add<&EventItem::nodes>("nodes")
        .add("op", [](auto& item) { return op_name(item.row->op()); })
        .searched()
        .add("module", [](auto& item) { return item.row->location.module; })
        .searched()
        .add("source", [](auto& item) { return source_line(item.row->location.source); })
        .add("unit", [](auto& item) { return item.scale.unit; })
        .add("runs", [](auto& item) { return item.block->runs.size(); })
        .add("calls", [](auto& item) { return item.per_run(item.row->total_calls); })
        .include(summary_fields)
        .add("self", "Mean time outside its children; null for a row that is in no sum",
             [](auto& item) {
               return item.row->summed ? std::optional(amount(item.per_run(item.row->self_ticks), item.scale))
                                       : std::nullopt;
             })
        .add("share",
             [](auto& item) {
               return Share{item.row->summed ? item.row->self_ticks / item.block->total_ticks : kNan};
             })
        .add<&EventItem::self_median>("self_p50")
        .add("estimated", [](auto& item) { return item.row->reading.estimated; })
        .add("remark", "Such as opaque, or inserted transpose",
             [](auto& item) {
               return unless_empty(item.row->is_opaque() ? "opaque" : name_of(item.row->reading.remark));
             })
        .add("metadata", [](auto& item) { return item.metadata_in(item.block->runs.front()); })
        .add("samples", [](auto& item) { return item.scale.all(item.block->ticks_per_run(*item.row)); })
        .with("--samples")
        .add<&EventItem::metadata_samples>("metadata_samples")
        .with("--samples")
        .add("original_op", "As its author called it, before decomposition",
             [](auto& item) { return item.row->location.original_op; })
        .include(cost_fields)
        .add("device", kDeviceDoc, [](auto& item) { return item.row->reading.device; });
  }
};

std::vector<EventItem> event_items(const Overview& overview) {
  std::vector<EventItem> items;
  const std::vector<Block>& blocks = overview.profile.blocks;
  for (std::size_t id = 0; id < blocks.size(); ++id) {
    const std::size_t first = items.size();
    for (const Row& row : blocks[id].rows)
      items.push_back({&overview, first, id, &blocks[id], &row, measure_of(row).scale(overview.scale)});
  }
  return items;
}

}  // namespace

Report events_report(const Overview& overview) {
  return {.command = "events",
          .diagnostics = overview.profile.diagnostics,
          .head = std::vector{EventsHead{&overview}},
          .rows = [&overview] { return event_items(overview); },
          .sections = [&overview] { return work_sections(overview); }};
}

ReportSchema events_schema() { return report_schema<EventsHead, EventItem>("events", "events"); }

}  // namespace etinspect
