#include "load/recording/history_file.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/lists.h"
#include "base/parallel.h"
#include "base/text.h"
#include "load/container/encodings.h"
#include "load/recording/json_values.h"

namespace etinspect {
namespace {

constexpr std::uint64_t kHistorySchema = 1;
constexpr std::string_view kPointKind = "etinspect-trend-point";
constexpr std::uint64_t kMostMacs = std::uint64_t{1} << 63U;

// Reading

double time_value(std::string_view key, const Json& value) {
  constexpr double kLongest = 1e30;
  if (!value.is_number() || value.get<double>() < 0 || value.get<double>() > kLongest)
    refuse_value(key, value, "a number of 0 or more");
  return value.get<double>();
}

double time_at(const Json& object, std::string_view key) { return time_value(key, member(object, key)); }

/// A missing list is empty.
const Json& list_at(const Json& object, std::string_view key) {
  const Json& list = member(object, key);
  if (!list.is_null() && !list.is_array()) refuse_value(key, list, "a list");
  return list;
}

std::vector<PartTime> saved_parts(const Json& table) {
  const Json& keys = list_at(table, "keys");
  const Json& times = list_at(table, "times");
  const Json& base = list_at(table, "base");
  if (times.size() != keys.size() || (!base.is_null() && base.size() != keys.size()))
    fail("'keys', 'times' and 'base' differ in length");
  std::vector<PartTime> parts(keys.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i].time = time_value("times", times[i]);
    if (!base.is_null()) parts[i].base = time_value("base", base[i]);
    parts[i].key = text_in(keys[i]);
  }
  return parts;
}

PairChange saved_pair(const Json& saved) {
  PairChange pair{time_at(saved, "base_time"), number_in(member(saved, "change"))};
  if (!std::isfinite(pair.change) || pair.change < -1)
    refuse_value("change", member(saved, "change"), "a fraction");
  if (!member(saved, "log_error").is_null()) pair.standard_error = time_at(saved, "log_error");
  pair.degrees_of_freedom = optional_number(saved, "degrees_of_freedom", 1).value_or(1);
  pair.processes = optional_number(saved, "processes", 0).value_or(0);
  pair.base_macs = optional_number(saved, "base_macs", 0, kMostMacs);
  return pair;
}

PointTimes saved_times(const Json& saved) {
  PointTimes times;
  times.method = optional_text(saved, "method");
  times.phase = optional_text(saved, "phase");
  times.time = time_at(saved, "time");
  times.best_case = time_at(saved, "floor");
  for (const Json& process : list_at(saved, "processes"))
    times.processes.push_back(time_value("processes", process));
  if (times.processes.empty()) fail("'processes' is empty");
  times.lacks_small_parts = member(saved, "lacks_small_parts") == true;
  times.shapes = optional_shapes(saved);
  times.macs = optional_number(saved, "macs", 0, kMostMacs);
  if (const Json& pair = member(saved, "pair"); !pair.is_null()) times.pair = saved_pair(pair);
  for (std::size_t by = 0; by < times.parts.size(); ++by)
    times.parts.at(by) = saved_parts(member(saved, kBreakdownNames.at(by)));
  return times;
}

std::map<std::string, Workload::Mix> saved_mixes(const Json& point, std::string_view key) {
  std::map<std::string, Workload::Mix> mixes;
  for (const auto& mix : member(point, key).items()) {
    for (const auto& value : mix.value().items())
      mixes[mix.key()][value.key()] = time_value(key, value.value());
  }
  return mixes;
}

TrendPoint saved_point(const Json& saved) {
  if (member(saved, "kind") != std::string(kPointKind))
    fail("is no point of a history that `inspect trend --save` wrote");
  if (const std::uint64_t schema = whole_number("schema", member(saved, "schema"), 1);
      schema > kHistorySchema)
    fail("has schema {}, which is newer than this inspect reads ({}); upgrade it", schema, kHistorySchema);
  TrendPoint point;
  point.label = optional_text(saved, "label").value_or("");
  if (point.label.empty()) fail("has no 'label'");
  const std::optional<Unit> unit = parse_unit(text_in(member(saved, "unit")));
  if (unit != Unit::kMs && unit != Unit::kCycles) refuse_value("unit", member(saved, "unit"), "ms or cycles");
  point.unit = *unit;
  point.workload.conditions = conditions_in(saved);
  point.workload.shapes = saved_mixes(saved, "shape_mix");
  point.workload.tokens = saved_mixes(saved, "token_mix");
  point.sweep = optional_sweep(saved);
  point.is_pair = member(saved, "is_pair") == true;
  point.is_unchanged = member(saved, "is_unchanged") == true;
  point.has_folded_modules = member(saved, "has_folded_modules") == true;
  point.named_by = optional_text(saved, "named_by").value_or("");
  point.file_bytes = optional_number(saved, "file_bytes", 0, limits::kPlannedBytes);
  point.base_file_bytes = optional_number(saved, "base_file_bytes", 0, limits::kPlannedBytes);
  point.heap_bytes = optional_number(saved, "heap_bytes", 0, limits::kPlannedBytes);
  for (const Json& remark : list_at(saved, "remarks")) {
    PointRemark& kept = point.remarks.emplace_back();
    kept.code = text_in(member(remark, "code"));
    kept.message = text_in(member(remark, "message"));
  }
  for (const Json& group : list_at(saved, "groups")) point.groups.push_back(saved_times(group));
  return point;
}

// Writing

/// Rounds to seven significant digits. That is more than timings resolve, and halves the length of the text.
double shortened(double value) { return parse_number<double>(fmt::format("{:.7g}", value)).value_or(0); }

/// Sets the key unless the value is null, false or empty, since a missing key means the same.
void set_if_any(Json& object, const char* key, Json value) {
  if (!value.is_null() && value != false && !(value.is_structured() && value.empty()))
    object[key] = std::move(value);
}

Json parts_json(const std::vector<PartTime>& parts, bool has_base) {
  if (parts.empty()) return nullptr;
  Json table = {{"keys", mapped(parts, &PartTime::key)}};
  table["times"] = mapped(parts, [](const PartTime& part) { return shortened(part.time); });
  if (has_base) table["base"] = mapped(parts, [](const PartTime& part) { return shortened(part.base); });
  return table;
}

Json times_json(const PointTimes& times) {
  Json saved = Json::object();
  set_if_any(saved, "method", or_null(times.method));
  set_if_any(saved, "phase", or_null(times.phase));
  saved["time"] = shortened(times.time);
  saved["floor"] = shortened(times.best_case);
  saved["processes"] = mapped(times.processes, shortened);
  if (times.shapes) saved["shapes"] = mapped(*times.shapes, [](const auto& shape) { return or_null(shape); });
  set_if_any(saved, "macs", or_null(times.macs));
  set_if_any(saved, "lacks_small_parts", times.lacks_small_parts);
  if (times.pair) {
    Json& pair = saved["pair"];
    pair["base_time"] = shortened(times.pair->base_time);
    pair["change"] = shortened(times.pair->change);
    if (times.pair->standard_error) pair["log_error"] = shortened(*times.pair->standard_error);
    pair["degrees_of_freedom"] = times.pair->degrees_of_freedom;
    pair["processes"] = times.pair->processes;
    set_if_any(pair, "base_macs", or_null(times.pair->base_macs));
  }
  for (std::size_t by = 0; by < times.parts.size(); ++by)
    set_if_any(saved, std::string(kBreakdownNames.at(by)).c_str(),
               parts_json(times.parts.at(by), times.pair.has_value()));
  return saved;
}

std::string point_text(const TrendPoint& point) {
  Json saved = {{"schema", kHistorySchema},
                {"kind", kPointKind},
                {"label", point.label},
                {"unit", name_of(point.unit)}};
  const Conditions& conditions = point.workload.conditions;
  set_if_any(saved, "executorch", or_null(conditions.executorch));
  set_if_any(saved, "machine", or_null(conditions.machine));
  set_if_any(saved, "threads", or_null(conditions.threads));
  set_if_any(saved, "shape_mix", point.workload.shapes);
  set_if_any(saved, "token_mix", point.workload.tokens);
  if (point.sweep) saved["sweep"][std::string(name_of(point.sweep->axis))] = point.sweep->value;
  set_if_any(saved, "is_pair", point.is_pair);
  set_if_any(saved, "is_unchanged", point.is_unchanged);
  saved["named_by"] = point.named_by;
  set_if_any(saved, "has_folded_modules", point.has_folded_modules);
  set_if_any(saved, "file_bytes", or_null(point.file_bytes));
  set_if_any(saved, "base_file_bytes", or_null(point.base_file_bytes));
  set_if_any(saved, "heap_bytes", or_null(point.heap_bytes));
  for (const PointRemark& remark : point.remarks)
    saved["remarks"].push_back(Json{{"code", remark.code}, {"message", remark.message}});
  saved["groups"] = mapped(point.groups, times_json);
  return json_text(saved);
}

/// Keeps the `most` parts (modules, operators and so on) that rank highest by time plus change. A small layer
/// that changed ranks above a large one that did not, since it may be the cause of a step in the trend.
void keep_most_telling(std::vector<PartTime>& parts, std::size_t most, bool has_base) {
  constexpr double kWeightOfChange = 50;
  std::ranges::stable_sort(parts, std::greater(), [&](const PartTime& part) {
    return part.time + (has_base ? kWeightOfChange * std::abs(part.time - part.base) : 0);
  });
  parts.resize(std::min(parts.size(), most));
}

/// Reduces the processes' times to `most` evenly spaced quantiles, which keeps their spread.
void thin_out(std::vector<double>& processes, std::size_t most) {
  if (processes.size() <= most) return;
  std::ranges::sort(processes);
  for (std::size_t i = 0; i < most; ++i)
    processes[i] = processes[(2 * i + 1) * processes.size() / (2 * most)];
  processes.resize(most);
}

}  // namespace

bool is_history(const Bytes& file) {
  constexpr std::size_t kEnough = 4096;
  // Removes the zero bytes, so that the search also works in UTF-16.
  std::string start(file.view().substr(0, kEnough));
  std::erase(start, '\0');
  return contains(start, kPointKind);
}

std::vector<HistoryLine> read_history(const std::string& name, const Bytes& file) {
  const Bytes text = within(name, [&] { return decode_text(file); });
  const std::vector<std::string_view> lines = split_lines(text.view());
  std::vector<HistoryLine> history(lines.size());
  constexpr std::size_t kBytesWorthAThread = 500'000;
  parallel_for(lines.size(), worker_count(text.size(), kBytesWorthAThread), [&](std::size_t i) {
    const std::string_view line = trim(lines[i]);
    if (line.empty()) return;
    history[i].text = line;
    history[i].point = within(fmt::format("{}: line {}", name, i + 1), [&] {
      if (line.starts_with("<<<<<<<")) fail("has a merge conflict; keep the lines of both sides");
      if (!line.ends_with('}') && contains(line, kPointKind))
        fail("is cut off; restore the file, or delete that line");
      return saved_point(line.starts_with('{') ? parse_json(line) : Json());
    });
  });
  std::erase_if(history, [](const HistoryLine& line) { return line.text.empty(); });
  return history;
}

std::string history_line(TrendPoint point) {
  constexpr std::size_t kMostBytes = 9'900;
  constexpr std::size_t kMostProcesses = 64;
  constexpr std::size_t kMostParts = 64;
  if (std::ranges::any_of(point.groups, [](const PointTimes& times) {
        return times.parts_by(Breakdown::kModule).size() > kMostParts;
      })) {
    point.has_folded_modules = true;
    for (PointTimes& times : point.groups)
      times.parts_by(Breakdown::kModule) = merged_modules(times.parts_by(Breakdown::kModule), {.fold = true});
  }
  for (std::size_t most = kMostParts;; most = most * 3 / 4) {
    for (PointTimes& times : point.groups) {
      thin_out(times.processes, kMostProcesses);
      for (std::vector<PartTime>& parts : times.parts) {
        times.lacks_small_parts |= parts.size() > most;
        keep_most_telling(parts, most, times.pair.has_value());
      }
    }
    if (std::string text = point_text(point); text.size() <= kMostBytes || most == 0) return text;
  }
}

}  // namespace etinspect
