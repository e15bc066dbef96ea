#include "report/time/rollup_report.h"

#include <algorithm>
#include <map>

#include "base/lists.h"
#include "base/text.h"
#include "model/type_text.h"
#include "report/time/caveats.h"
#include "report/time/track_sections.h"

namespace etinspect {
namespace {

constexpr std::size_t kKeysShown = 25;

struct BucketItem {
  const Overview* overview = nullptr;
  const Group* group = nullptr;
  Bucket bucket;
  By by = By::kOp;
  Scale scale;
  /// The mean total of its track.
  double whole = 0;
  /// The backend whose clock the track is on; null for the runtime's track.
  std::optional<std::string> backend;
  /// In a module tree, the text to show: the tree's lines, then the last part of the path, as in "│ └ mlp".
  std::optional<std::string> branch;

  [[nodiscard]] bool is_inferred() const {
    return bucket.key.is_symbol && needs_symbols(by) &&
           std::ranges::any_of(bucket.work,
                               [](const Work* work) { return work->location().link == Link::kInferred; });
  }

  [[nodiscard]] bool is_estimated() const {
    return std::ranges::any_of(bucket.work,
                               [](const Work* work) { return work->main_row().reading.estimated; });
  }

  [[nodiscard]] std::optional<std::string_view> line_text() const {
    if (by != By::kSource || !bucket.key.is_symbol) return std::nullopt;
    return bucket.work.front()->nearest_location->source->text;
  }

  [[nodiscard]] Text key_cell() const {
    std::string text = branch.value_or(bucket.key.text);
    const auto wait = std::ranges::find_if(bucket.work, &Work::waits_for_layers);
    if (wait != bucket.work.end() && !bucket.key.is_symbol)
      text = std::ranges::all_of(bucket.work, &Work::waits_for_layers) ? (*wait)->name()
                                                                       : (*wait)->name() + " and " + text;
    if (by == By::kModule && text.empty()) text = "(root)";
    if (by == By::kSource && bucket.key.is_symbol) text = without_folder(text);
    if (by == By::kShape && bucket.key.is_symbol)
      text = shape_with_bounds(*bucket.work.front()->nearest_location->type);
    return {text + (is_inferred() ? " ~" : "") + (is_estimated() ? " ≈" : ""),
            bucket.key.is_symbol ? Style::kPlain : Style::kDim};
  }

  static void declare(Fields<BucketItem>& fields) {
    fields.include(label_fields<&BucketItem::group>)
        .add("key", [](auto& item) { return item.bucket.key.text; })
        .searched()
        .add("unit", [](auto& item) { return item.scale.unit; })
        .add("self", "The mean per inference",
             [](auto& item) { return amount(item.bucket.mean, item.scale); })
        .add("share", [](auto& item) { return Share{item.bucket.mean / item.whole}; })
        .add("calls", [](auto& item) { return item.bucket.calls; })
        .add("total", "With submodules", [](auto& item) { return amount(item.bucket.total, item.scale); })
        .with("--by module")
        .add<&BucketItem::line_text>("text")
        .with("--by source")
        .add<&BucketItem::is_inferred>("inferred")
        .add<&BucketItem::is_estimated>("estimated")
        .add("samples", [](auto& item) { return item.scale.all(item.group->series(item.bucket).ticks); })
        .with("--samples")
        .add<&BucketItem::backend>("backend", "Whose clock it is, if not the runtime's")
        .add("self_p50", "The median over the runs",
             [](auto& item) { return amount(median(item.group->series(item.bucket).ticks), item.scale); })
        .add("macs", "Per inference, without submodules; null if any kernel's are unknown",
             [](auto& item) { return item.overview->costs.of(item.bucket, *item.group).macs; })
        .add("typical", kTypicalDoc, [](auto& item) { return amount(item.bucket.typical, item.scale); })
        .add("typical_share", "Of the sum of `typical`",
             [](auto& item) { return Share{item.bucket.typical_share}; })
        .add("typical_total", "With submodules",
             [](auto& item) { return amount(item.bucket.typical_total, item.scale); })
        .with("--by module");
  }
};

std::vector<BucketItem> bucket_items(const Overview& overview, const Group& group, const Track& track, By by,
                                     std::vector<Bucket> buckets) {
  const BucketItem blank{&overview,
                         &group,
                         {},
                         by,
                         track.measure.scale(overview.scale),
                         mean(track.total.ticks),
                         track.measure.backend};
  std::vector<BucketItem> items(buckets.size(), blank);
  for (std::size_t i = 0; i < items.size(); ++i) items[i].bucket = std::move(buckets[i]);
  return items;
}

std::vector<BucketItem> rolled_up(const Overview& overview, const Group& group, const RollUp& rollup,
                                  const Track& track) {
  return bucket_items(overview, group, track, rollup.by, roll_up(group, track, rollup));
}

/// Depth first, the costliest child first, with each name indented under its parent's.
std::vector<BucketItem> as_tree(std::vector<BucketItem> items) {
  std::ranges::stable_sort(items, std::greater(),
                           [](const BucketItem& item) { return item.bucket.typical_total; });
  struct Pending {
    const BucketItem* item;
    std::string branch;
    std::string indent;
  };
  std::map<std::string_view, std::vector<const BucketItem*>> children;
  std::vector<Pending> pending;
  for (const BucketItem& item : items) {
    const Key& key = item.bucket.key;
    if (key.is_symbol && !key.text.empty()) {
      children[parent_module(key.text)].push_back(&item);
    } else {
      pending.insert(key.is_symbol ? pending.end() : pending.begin(), {&item});
    }
  }
  std::vector<BucketItem> tree;
  while (!pending.empty()) {
    const Pending next = std::move(pending.back());
    pending.pop_back();
    tree.push_back(*next.item);
    const Key& key = next.item->bucket.key;
    if (!key.is_symbol) continue;
    tree.back().branch = next.branch + std::string(after_last(key.text, "."));
    const std::vector<const BucketItem*>& below = children[key.text];
    for (auto child = below.rbegin(); child != below.rend(); ++child) {
      const bool is_last = child == below.rbegin();
      pending.push_back(
          {*child, next.indent + (is_last ? "└ " : "├ "), next.indent + (is_last ? "  " : "│ ")});
    }
  }
  return tree;
}

void add_key_column(TableOf<BucketItem>& table, By by, Fit fit) {
  table.footnote([](auto& item) { return item.is_inferred(); },
                 "~ holds kernels whose nodes were inferred from their order or names.");
  table.compose({std::string(name_of(by)), 0, fit}, [](auto& item) { return item.key_cell(); });
}

Table tree_table(const Overview& overview, std::vector<BucketItem> items) {
  double whole = 0;
  for (const BucketItem& item : items) whole += item.bucket.typical;
  TableOf table(as_tree(std::move(items)));
  table.compose({"share"}, [whole](auto& item) { return Text{percent(item.bucket.typical_total / whole)}; });
  table.bar(1, [](auto& item) { return item.bucket.typical_total; });
  table.show("typical_total", {"median"});
  table.compose({"self"}, [&overview](auto& item) {
    return Text{
        item.bucket.parts.empty() ? "" : overview.figures(item.scale(item.bucket.typical), item.scale.unit)};
  });
  table.compose({"calls", 2}, [](auto& item) {
    return Text{item.bucket.parts.empty() ? "" : plain_number(item.bucket.calls)};
  });
  add_key_column(table, By::kModule, Fit::kCutEnd);
  return table;
}

Table flat_table(std::vector<BucketItem> items, By by, std::size_t shown) {
  std::ranges::stable_sort(items, std::greater(), [](const BucketItem& item) { return item.bucket.typical; });
  const bool has_spread = !items.empty() && items.front().group->runs.size() > 1;
  TableOf table(std::move(items), shown);
  table.show("typical_share", {.heading = "share", .summed = true});
  table.bar(1, [](auto& item) { return item.bucket.typical_share; });
  table.show("typical", {.heading = by == By::kModule ? "self" : "median", .summed = true});
  if (by == By::kModule) table.show("typical_total", {"total"});
  if (has_spread) table.show("self", {.heading = "mean", .expendable = 3, .summed = true});
  table.show("calls", {.expendable = 2});
  add_key_column(table, by,
                 by == By::kModule || by == By::kSource || by == By::kClass ? Fit::kCutStart : Fit::kCutEnd);
  table.show("text", {.heading = "line", .style = Style::kDim, .readable_width = 32});
  return table;
}

std::vector<Section> rollup_sections(const Overview& overview, const RollUp& rollup, bool flat) {
  std::vector<Section> sections;
  for (const Group& group : overview.groups) {
    bool is_long = false;
    add_track_sections(overview, group, sections, [&](const Track& track) {
      std::vector<BucketItem> items = rolled_up(overview, group, rollup, track);
      if (rollup.by != By::kModule || flat) return flat_table(std::move(items), rollup.by, kKeysShown);
      is_long |= items.size() > 2 * kKeysShown;
      return tree_table(overview, std::move(items));
    });
    std::vector<Line>& notes = sections.back().notes;
    if (is_long)
      notes.insert(notes.begin(), note("--fold merges numbered siblings; --depth N cuts the tree."));
    constexpr std::size_t kCostliest = 8;
    std::vector<Bucket> ops = rollup.by == By::kBackend ? undelegated_ops(group) : std::vector<Bucket>();
    if (ops.empty()) continue;
    sections.push_back({{{{"Costliest operators that were not delegated", Style::kAccent}}},
                        flat_table(bucket_items(overview, group, group.runtime(), By::kOp, std::move(ops)),
                                   By::kOp, kCostliest)});
  }
  sections.push_back(closing_section(overview));
  return sections;
}

struct RollUpHead {
  const Overview* overview = nullptr;
  RollUp rollup;

  [[nodiscard]] std::vector<BucketItem> not_delegated() const {
    return joined(overview->groups, [&](const Group& group) {
      return bucket_items(*overview, group, group.runtime(), By::kOp, undelegated_ops(group));
    });
  }

  [[nodiscard]] std::vector<BucketItem> own_clock() const {
    return joined(overview->groups, [&](const Group& group) {
      return joined(group.backend_tracks(),
                    [&](const Track& track) { return rolled_up(*overview, group, rollup, track); });
    });
  }

  static void declare(Fields<RollUpHead>& fields) {
    fields.include(overview_fields)
        .add("by", [](auto& head) { return head.rollup.by; })
        .add<&RollUpHead::own_clock>("own_clock", "The layers that backends timed on clocks of their own")
        .add<&RollUpHead::not_delegated>("not_delegated")
        .with("--by backend");
  }
};

}  // namespace

Report rollup_report(const Overview& overview, const RollUp& rollup, const ReportOptions& options) {
  return {
      .command = "events",
      .diagnostics = overview.profile.diagnostics,
      .head = std::vector{RollUpHead{&overview, rollup}},
      .rows =
          [&overview, rollup, options] {
            if (options.own_clock) return RollUpHead{&overview, rollup}.own_clock();
            return joined(overview.groups, [&](const Group& group) {
              return rolled_up(overview, group, rollup, group.runtime());
            });
          },
      .options = {"--by " + std::string(name_of(rollup.by))},
      .sections = [&overview, rollup,
                   options] { return rollup_sections(overview, rollup, options.flat || options.top > 0U); },
      .omits_own_clock = [&overview] { return overview.has_own_clock(); }};
}

ReportSchema rollup_schema() { return report_schema<RollUpHead, BucketItem>("rollup", "events"); }

}  // namespace etinspect
