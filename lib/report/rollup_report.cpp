#include "report/rollup_report.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "report/caveats.h"
#include "report/headline.h"

namespace etinspect {
namespace {

constexpr std::size_t kKeysShown = 25;

struct BucketItem {
  const Overview* overview = nullptr;
  const Group* group = nullptr;
  Bucket bucket;
  By by = By::kOp;
  Scale scale;
  /// The mean latency; NaN on a backend's own clock.
  double whole = 0;
  /// In a tree, the last part of the key after the lines that lead to it.
  std::optional<std::string> branch;

  [[nodiscard]] bool is_inferred() const {
    return bucket.key.is_symbol && needs_symbols(by) &&
           std::ranges::any_of(bucket.work,
                               [](const Work* work) { return work->place.link == Link::kInferred; });
  }

  [[nodiscard]] bool is_estimated() const {
    return std::ranges::any_of(bucket.work, [](const Work* work) { return work->row().reading.estimated; });
  }

  [[nodiscard]] std::optional<std::string_view> line_text() const {
    if (by != By::kSource || !bucket.key.is_symbol) return std::nullopt;
    return bucket.work.front()->place.symbol->source->text;
  }

  [[nodiscard]] Text key_cell() const {
    std::string text = branch.value_or(bucket.key.text);
    if (by == By::kModule && text.empty()) text = "(root)";
    if (by == By::kSource && bucket.key.is_symbol) text = without_folder(text);
    return {text + (is_inferred() ? " ~" : "") + (is_estimated() ? " ≈" : ""),
            bucket.key.is_symbol ? Style::kPlain : Style::kDim};
  }

  static const Fields<BucketItem>& fields() {
    static const auto kFields =
        Fields<BucketItem>()
            .include(label_fields<&BucketItem::group>)
            .add("key", "", [](auto& item) { return item.bucket.key.text; })
            .searched()
            .add("unit", "", [](auto& item) { return item.scale.unit; })
            .add("self", "The mean per inference",
                 [](auto& item) { return amount(item.bucket.mean, item.scale); })
            .add("share", "", [](auto& item) { return Share{item.bucket.mean / item.whole}; })
            .add("calls", "", [](auto& item) { return item.bucket.calls; })
            .add("total", "With submodules", [](auto& item) { return amount(item.bucket.total, item.scale); })
            .with("--by module")
            .add<&BucketItem::line_text>("text")
            .with("--by source")
            .add<&BucketItem::is_inferred>("inferred")
            .add<&BucketItem::is_estimated>("estimated")
            .add("samples", "",
                 [](auto& item) { return item.scale.all(item.group->series(item.bucket).ticks); })
            .with("--samples")
            .add("backend", "Whose clock it is, if not the runtime's",
                 [](auto& item) {
                   return item.bucket.own_unit && !item.bucket.work.empty()
                              ? item.bucket.work.front()->place.backend
                              : std::nullopt;
                 })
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
    return kFields;
  }
};

std::vector<BucketItem> bucket_items(const Overview& overview, const Group& group, By by,
                                     std::vector<Bucket> buckets) {
  const double latency = mean(group.latency.ticks);
  std::vector<BucketItem> items;
  for (Bucket& bucket : buckets) {
    const std::optional<Unit> clock = bucket.own_unit;
    items.push_back(
        {&overview, &group, std::move(bucket), by, scale_of(clock, overview.scale), clock ? kNan : latency});
  }
  return items;
}

std::vector<BucketItem> buckets_of_groups(const Overview& overview, const RollUp& rollup,
                                          std::vector<Bucket> (*collect)(const Group&, const RollUp&)) {
  std::vector<BucketItem> items;
  for (const Group& group : overview.groups)
    std::ranges::move(bucket_items(overview, group, rollup.by, collect(group, rollup)),
                      std::back_inserter(items));
  return items;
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
    return Text{item.bucket.parts.empty() ? "" : overview.time(item.bucket.typical)};
  });
  table.compose({"calls", 2}, [](auto& item) {
    return Text{item.bucket.parts.empty() ? "" : plain_number(item.bucket.calls)};
  });
  add_key_column(table, By::kModule, Fit::kCutEnd);
  return table;
}

Table flat_table(std::vector<BucketItem> items, By by, std::size_t shown) {
  // Different units have no sum.
  const bool summed =
      std::ranges::none_of(items, [](const BucketItem& item) { return item.bucket.own_unit.has_value(); });
  std::ranges::stable_sort(items, std::greater(), [](const BucketItem& item) { return item.bucket.typical; });
  const bool has_spread = !items.empty() && items.front().group->runs.size() > 1;
  TableOf table(std::move(items), shown);
  table.show("typical_share", {.heading = "share", .summed = summed});
  table.bar(1, [](auto& item) { return item.bucket.typical_share; });
  table.show("typical", {.heading = by == By::kModule ? "self" : "median", .summed = summed});
  if (by == By::kModule) table.show("typical_total", {"total"});
  if (has_spread) table.show("self", {.heading = "mean", .expendable = 3, .summed = summed});
  table.show("calls", {.expendable = 2});
  add_key_column(table, by,
                 by == By::kModule || by == By::kSource || by == By::kClass ? Fit::kCutStart : Fit::kCutEnd);
  table.show("text", {.heading = "line", .style = Style::kDim, .readable_width = 32});
  return table;
}

std::vector<Section> rollup_sections(const Overview& overview, const RollUp& rollup, bool flat) {
  std::vector<Section> sections;
  for (const Group& group : overview.groups) {
    std::vector<BucketItem> items = bucket_items(overview, group, rollup.by, roll_up(group, rollup));
    Section& section = sections.emplace_back(Section{headline(overview, group)});
    const bool is_tree = rollup.by == By::kModule && !flat;
    if (is_tree && items.size() > 2 * kKeysShown)
      section.notes.push_back(note("--fold merges numbered siblings; --depth N cuts the tree."));
    section.table = is_tree ? tree_table(overview, std::move(items))
                            : flat_table(std::move(items), rollup.by, kKeysShown);
    append(section.notes, caveats(overview, group));
    const auto add_section = [&](const char* title, By by, std::vector<Bucket> buckets, std::size_t shown) {
      if (buckets.empty()) return;
      sections.push_back({{{{title, Style::kAccent}}},
                          flat_table(bucket_items(overview, group, by, std::move(buckets)), by, shown)});
    };
    constexpr std::size_t kCostliest = 8;
    if (rollup.by == By::kBackend)
      add_section("Costliest operators that were not delegated", By::kOp, undelegated_ops(group), kCostliest);
    add_section("On the backend's own clock, in no sum", rollup.by, roll_up_own_clocks(group, rollup),
                kKeysShown);
  }
  sections.push_back(closing_section(overview));
  return sections;
}

struct RollUpHead {
  const Overview* overview = nullptr;
  RollUp rollup;

  [[nodiscard]] std::vector<BucketItem> not_delegated() const {
    return buckets_of_groups(*overview, {By::kOp},
                             [](const Group& group, const RollUp&) { return undelegated_ops(group); });
  }

  static const Fields<RollUpHead>& fields() {
    static const auto kFields =
        Fields<RollUpHead>()
            .include(overview_fields)
            .add("by", "", [](auto& head) { return head.rollup.by; })
            .add(
                "own_clock", "The layers that backends timed on clocks of their own",
                [](auto& head) { return buckets_of_groups(*head.overview, head.rollup, roll_up_own_clocks); })
            .add<&RollUpHead::not_delegated>("not_delegated")
            .with("--by backend");
    return kFields;
  }
};

}  // namespace

Report rollup_report(const Overview& overview, const RollUp& rollup, const ReportOptions& options) {
  return {
      .command = "events",
      .warnings = overview.profile.warnings,
      .head = std::vector{RollUpHead{&overview, rollup}},
      .rows = [&overview, rollup] { return buckets_of_groups(overview, rollup, roll_up); },
      .options = {"--by " + std::string(name_of(rollup.by))},
      .sections = [&overview, rollup,
                   options] { return rollup_sections(overview, rollup, options.flat || options.top > 0U); }};
}

ReportSchema rollup_schema() { return report_schema<RollUpHead, BucketItem>("rollup", "events"); }

}  // namespace etinspect
