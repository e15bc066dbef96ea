#include "report/hot_spots.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "profile/rollup.h"

namespace etinspect {
namespace {

constexpr std::size_t kHottest = 20;

/// What the row is, in a few words.
std::string description(const Row& row) {
  if (is_runtime(row)) return "(runtime)";
  if (row.is_opaque()) return fmt::format("(opaque {})", before(row.backend.value_or("delegate"), "Backend"));
  if (row.kind == Kind::kDelegate) return "(unattributed)";
  if (is_inserted(row.reading.remark) || is_unprofiled(row))
    return fmt::format("({})", name_of(row.reading.remark));
  if (row.op()) return short_op(*row.op());
  if (row.kind == Kind::kOperator) return "(primitive op)";
  std::string_view name = row.label();
  consume(name, "native_call_");
  const bool is_bare_number = row.event->naming == Naming::kDelegateNumber && row.reading.label.empty();
  const std::string remark =
      row.reading.remark == Remark::kNone ? "" : fmt::format(" ({})", name_of(row.reading.remark));
  return fmt::format("{}{}{}", is_bare_number ? "event " : "", name, remark);
}

Json work_row(const Overview& overview, const Group& group, const Bucket& bucket, double latency) {
  const Row& row = *bucket.parts.front().row;
  const Symbol& place = nearest_symbol(bucket.parts.front());
  const Scale scale = scale_of(row, overview.scale());
  const Summary times = summarize(ticks_per_run(bucket, group));
  Fields fields(28);
  fields.add("what", description(row))
      .add("name", row.event->name)
      .add("label", row.kind == Kind::kBackend ? Json(row.label()) : or_null(row.backend))
      .add("kind", name_of(row.kind))
      .maybe("instruction", is_runtime(row) ? std::nullopt : row.event->instruction)
      .maybe("backend", row.backend)
      .add("link", name_of(row.symbol.link))
      .maybe("op", row.op())
      .maybe("module", key_of(bucket.parts.front(), {By::kModule}).is_symbol ? place.module : std::nullopt)
      .add("source", source_json(place.source))
      .add("shape", shape_json(row.kind == Kind::kDelegate ? nullptr : row.symbol.type))
      .add("estimated", row.reading.estimated)
      .unit(scale.unit)
      .number("calls", is_runtime(row) ? 1 : bucket.calls)
      .number("self", scale(bucket.self))
      .number("self_p50", scale(times.p50))
      .number("share", row.summed ? std::optional(bucket.self / latency) : std::nullopt);
  add_summary(fields, times, scale);
  return fields.done();
}

void add_naming_columns(Table& table, bool linked) {
  table.footnotes = {
      {"link", "inferred", "~ inferred from the order or the names of the kernels."},
      {"what", "(unattributed)",
       "(unattributed): in a delegate call, but in none of the events that it logged."},
      {"unit", "ticks", "The rate of these ticks is unknown; --backend-unit NAME=UNIT says what they are."}};
  table.columns.push_back({linked ? "op" : "event", Fit::kCutEnd, [](const Json& row) {
                             const std::string what = text_in(member(row, "what"));
                             const std::string mark = member(row, "estimated") == true ? "≈ " : "";
                             return Text{mark + what, what.starts_with('(') ? Style::kDim : Style::kPlain};
                           }});
  table.columns.push_back(module_column());
  table.columns.push_back(source_column(1));
  if (std::ranges::any_of(table.rows, [](const Json& row) {
        return member(row, "calls").is_number() && member(row, "calls") != 1;
      })) {
    table.columns.push_back(number_column("calls", "calls", 3));
  }
  table.columns.push_back(field_column("shape", "shape", Fit::kWhole, 6, Style::kDim));
  table.columns.push_back(
      {"kernel", Fit::kCutEnd,
       [](const Json& row) {
         const std::string label = text_in(member(row, "label"));
         return Text{contains(text_in(member(row, "what")), label) ? "" : label, Style::kDim};
       },
       5});
  // Only that tells one partition's phases from another's.
  const auto is_unlinked_phase = [](const Json& row) {
    return member(row, "kind") == "backend" && member(row, "link") == "none" &&
           member(row, "backend") != "XnnpackBackend";
  };
  if (!linked || std::ranges::any_of(table.rows, is_unlinked_phase))
    table.columns.push_back(field_column("instruction", "instruction", Fit::kFigure, 2, Style::kDim));
}

/// A row that will only be added to the rest needs no statistics, which are most of the table's cost.
Rows hottest_rows(const Overview& overview, const Group& group, const ReportOptions& options) {
  std::vector<Bucket> work = pieces_of_work(group);
  std::ranges::stable_sort(work, std::greater(), &Bucket::self);
  const std::size_t shown = std::min(work.size(), options.rows_shown(kHottest));
  Rows rows = work_rows(overview, group, std::span(work).first(shown));
  const double latency = mean(group.latencies);
  for (const Bucket& rest : std::span(work).subspan(shown)) {
    rows.push_back(Fields(3)
                       .unit(overview.scale().unit)
                       .number("self", overview.scale()(rest.self))
                       .number("share", rest.self / latency)
                       .done());
  }
  return rows;
}

Section hottest(const Overview& overview, const Group& group, const ReportOptions& options) {
  Section section{overview.lead(group),
                  {{}, hottest_rows(overview, group, options), kHottest, {"share", "self"}}};
  Table& table = section.table;
  table.columns = {percent_column("share", "share"), bar_column(table.rows, "share"),
                   overview.figures().column("mean", "self")};
  if (group.runs.size() > 1) table.columns.push_back(overview.figures().column("p50", "self_p50", 4));
  add_naming_columns(table, overview.profile().record != nullptr);
  section.notes = overview.notes(group);
  return section;
}

Section own_clocks(const Overview& overview, const Group& group) {
  std::vector<Bucket> events = own_clock_events(group);
  if (events.empty()) return {};
  std::ranges::stable_sort(events, {}, [](const Bucket& bucket) {
    const Reading& reading = bucket.parts.front().row->reading;
    return std::tuple(!reading.overlaps, reading.own_unit, -bucket.self);
  });
  Section section{
      {{{"As the backend measured them", Style::kAccent},
        {"  on its own clock or overlapping, so in no sum", Style::kDim}}},
      {{overview.figures().column("mean", "self")}, work_rows(overview, group, events), kHottest}};
  if (group.runs.size() > 1) section.table.columns.push_back(overview.figures().column("p50", "self_p50", 4));
  add_naming_columns(section.table, overview.profile().record != nullptr);
  return section;
}

}  // namespace

void add_summary(Fields& fields, const Summary& times, const Scale& scale) {
  fields.number("min", scale(times.min))
      .number("p10", scale(times.p10))
      .number("p50", scale(times.p50))
      .number("p90", scale(times.p90))
      .number("p99", scale(times.p99))
      .number("max", scale(times.max))
      .number("avg", scale(times.mean))
      .number("stddev", times.stddev ? std::optional(scale(*times.stddev)) : std::nullopt);
}

Rows work_rows(const Overview& overview, const Group& group, std::span<const Bucket> buckets) {
  const double latency = mean(group.latencies);
  Rows rows(buckets.size());
  parallel_for(rows.size(), worker_count(rows.size() * group.runs.size(), kSamplesWorthAThread),
               [&](std::size_t i) { rows[i] = work_row(overview, group, buckets[i], latency); });
  return rows;
}

std::vector<Section> hot_spot_sections(const Overview& overview, const ReportOptions& options) {
  std::vector<Section> sections;
  for (const Group& group : overview.groups()) {
    sections.push_back(hottest(overview, group, options));
    sections.push_back(own_clocks(overview, group));
  }
  sections.push_back(overview.closing());
  return sections;
}

}  // namespace etinspect
