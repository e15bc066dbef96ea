#include "report/rollup_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "profile/statistics.h"
#include "report/fields.h"

namespace etinspect {
namespace {

constexpr std::size_t kKeysShown = 25;

class RollUpRows {
 public:
  RollUpRows(const Overview& overview, const Group& group, const RollUp& rollup, bool samples)
      : overview_(overview),
        group_(group),
        by_(rollup.by),
        samples_(samples),
        latency_(mean(group.latencies)) {}

  [[nodiscard]] Json row(const Bucket& bucket) const {
    const Part* first = bucket.parts.empty() ? nullptr : bucket.parts.data();
    const bool summed = first == nullptr || first->row->summed;
    const Scale scale = first == nullptr ? overview_.scale() : scale_of(*first->row, overview_.scale());
    Fields fields;
    fields.labels(group_).add("key", bucket.key);
    if (!summed) fields.maybe("backend", first->row->backend);
    fields.unit(scale.unit)
        .number("self", scale(bucket.self))
        .number("share", summed ? std::optional(bucket.self / latency_) : std::nullopt)
        .number("calls", bucket.calls);
    if (by_ == By::kModule) fields.number("total", scale(bucket.total));
    if (by_ == By::kSource)
      fields.add("text",
                 bucket.is_symbol && first != nullptr ? Json(nearest_symbol(*first).source->text) : Json());
    const auto is_inferred = [](const Part& part) { return part.row->symbol.link == Link::kInferred; };
    const bool by_symbol = bucket.is_symbol && needs_symbols(by_);
    fields.add("inferred", by_symbol && std::ranges::any_of(bucket.parts, is_inferred))
        .add("estimated",
             std::ranges::any_of(bucket.parts, [](const Part& part) { return part.row->reading.estimated; }));
    if (samples_) fields.add("samples", scale.all(ticks_per_run(bucket, group_)));
    return fields.done();
  }

  void add_to(Rows& rows, const std::vector<Bucket>& buckets) const {
    for (const Bucket& bucket : buckets) rows.push_back(row(bucket));
  }

  /// Depth first, the costliest child first, with each name indented under its parent's.
  [[nodiscard]] Rows tree(std::vector<Bucket> buckets) const {
    std::ranges::stable_sort(buckets, std::greater(), &Bucket::total);
    std::map<std::string_view, std::vector<const Bucket*>> children;
    struct Pending {
      const Bucket* bucket;
      std::string branch;
      std::string indent;
    };
    std::vector<Pending> pending;
    for (const Bucket& bucket : buckets) {
      if (bucket.is_symbol && !bucket.key.empty()) {
        children[parent_module(bucket.key)].push_back(&bucket);
      } else {
        pending.insert(bucket.is_symbol ? pending.end() : pending.begin(), {&bucket});
      }
    }
    Rows rows;
    while (!pending.empty()) {
      const Pending next = std::move(pending.back());
      pending.pop_back();
      const Bucket& bucket = *next.bucket;
      Json& added = rows.emplace_back(row(bucket));
      added["total_share"] = json_number(bucket.total / latency_);
      if (bucket.parts.empty()) added["self"] = added["calls"] = nullptr;
      if (!bucket.is_symbol) continue;
      if (!bucket.key.empty()) added["key"] = next.branch + std::string(after_last(bucket.key, "."));
      const std::vector<const Bucket*>& below = children[bucket.key];
      for (auto child = below.rbegin(); child != below.rend(); ++child) {
        const bool is_last = child == below.rbegin();
        pending.push_back(
            {*child, next.indent + (is_last ? "└ " : "├ "), next.indent + (is_last ? "  " : "│ ")});
      }
    }
    return rows;
  }

 private:
  const Overview& overview_;
  const Group& group_;
  By by_;
  bool samples_;
  double latency_;
};

void add_key_columns(Table& table, By by, bool is_tree) {
  const auto key = [by](const Json& row) -> Text {
    if (row.contains(kRestField)) return {};
    std::string text = text_in(member(row, "key"));
    const bool is_missing = text.starts_with('(');
    if (by == By::kModule && text.empty()) text = "(root)";
    if (by == By::kSource && !is_missing) text = short_source(text);
    if (member(row, "inferred") == true) text += " ~";
    if (member(row, "estimated") == true) text += " ≈";
    return {text, is_missing ? Style::kDim : Style::kPlain};
  };
  const bool ends_matter = (by == By::kModule && !is_tree) || by == By::kSource || by == By::kClass;
  table.footnotes = {
      {"inferred", true, "~ holds kernels whose nodes were inferred from their order or names."}};
  table.columns.push_back(number_column("calls", "calls", 2));
  table.columns.push_back({std::string(name_of(by)), ends_matter ? Fit::kCutStart : Fit::kCutEnd, key});
  table.columns.push_back(field_column("line", "text", Fit::kCutEnd, 0, Style::kDim));
  table.columns.back().readable_width = 32;
}

Table flat_table(const Overview& overview, Rows rows, By by, std::size_t shown) {
  Table table{{}, std::move(rows), shown, {"share", "self"}};
  table.columns = {percent_column("share", "share"), bar_column(table.rows, "share", 1),
                   overview.figures().column(by == By::kModule ? "self" : "mean", "self"),
                   overview.figures().column("total", "total")};
  add_key_columns(table, by, false);
  return table;
}

Section main_section(const Overview& overview, const Group& group, const RollUp& rollup, bool flat) {
  const RollUpRows maker(overview, group, rollup, false);
  Section section{overview.lead(group)};
  Table& table = section.table;
  if (rollup.by == By::kModule && !flat) {
    table.rows = maker.tree(roll_up(group, rollup));
    table.columns = {percent_column("share", "total_share"), bar_column(table.rows, "total_share", 1),
                     overview.figures().column("total", "total"), overview.figures().column("self", "self")};
    add_key_columns(table, rollup.by, true);
    if (table.rows.size() > 2 * kKeysShown)
      section.notes.push_back(note("--fold merges numbered siblings; --depth N cuts the tree."));
  } else {
    Rows rows;
    maker.add_to(rows, roll_up(group, rollup));
    table = flat_table(overview, std::move(rows), rollup.by, kKeysShown);
  }
  for (Line& line : overview.notes(group)) section.notes.push_back(std::move(line));
  return section;
}

std::vector<Section> rollup_sections(const Overview& overview, const RollUp& rollup, bool flat) {
  std::vector<Section> sections;
  for (const Group& group : overview.groups()) {
    sections.push_back(main_section(overview, group, rollup, flat));
    const auto add_section = [&](const char* title, const RollUp& keys, const std::vector<Bucket>& buckets,
                                 std::size_t shown) {
      Rows rows;
      RollUpRows(overview, group, keys, false).add_to(rows, buckets);
      if (!rows.empty())
        sections.push_back(
            {{{{title, Style::kAccent}}}, flat_table(overview, std::move(rows), keys.by, shown)});
    };
    constexpr std::size_t kCostliest = 8;
    if (rollup.by == By::kBackend)
      add_section("Costliest operators that were not delegated", {By::kOp}, undelegated_ops(group),
                  kCostliest);
    add_section("On the backend's own clock, in no sum", rollup, roll_up_own_clocks(group, rollup),
                kKeysShown);
    // Different units have no sum.
    if (!sections.back().table.rows.empty() && sections.back().table.rows.front().contains("backend"))
      sections.back().table.summed_fields.clear();
  }
  sections.push_back(overview.closing());
  return sections;
}

template <typename Collect>
Rows rows_of_groups(const Overview& overview, const RollUp& rollup, bool samples, Collect collect) {
  Rows rows;
  for (const Group& group : overview.groups())
    RollUpRows(overview, group, rollup, samples).add_to(rows, collect(group, rollup));
  return rows;
}

Json rollup_head(const Overview& overview, const RollUp& rollup) {
  Json head = overview.head();
  head["by"] = name_of(rollup.by);
  head["own_clock"] = rows_of_groups(overview, rollup, false, roll_up_own_clocks);
  if (rollup.by == By::kBackend) {
    head["not_delegated"] = rows_of_groups(
        overview, {By::kOp}, false, [](const Group& group, const RollUp&) { return undelegated_ops(group); });
  }
  return head;
}

}  // namespace

Report rollup_report(const Overview& overview, const RollUp& rollup, const ReportOptions& options) {
  return {
      .command = "events",
      .warnings = overview.profile().warnings,
      .head = [&overview, rollup] { return rollup_head(overview, rollup); },
      .rows = [&overview, rollup,
               options] { return rows_of_groups(overview, rollup, options.samples, roll_up); },
      .fields_when_empty = {"method", "phase", "key", "unit", "self", "share", "calls"},
      .sections = [&overview, rollup,
                   options] { return rollup_sections(overview, rollup, options.flat || options.top > 0U); },
  };
}

}  // namespace etinspect
