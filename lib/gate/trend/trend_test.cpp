#include "gate/trend/trend.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"
#include "gate/trend/part_trends.h"
#include "load/recording/history_file.h"
#include "testing/support.h"

namespace etinspect::testing {
namespace {

/// Seven processes within 0.3% of each other. Layer `a` takes 6, and `b` the rest.
TrendPoint single_point(const std::string& label, double time, const std::string& machine = "one") {
  TrendPoint point;
  point.label = label;
  point.workload.conditions.machine = machine;
  PointTimes& times = point.groups.emplace_back();
  times.time = times.best_case = time;
  for (int i = 0; i < 7; ++i) times.processes.push_back(time * (1 + 0.0005 * i));
  times.parts_by(Breakdown::kWork).push_back({"a", 6});
  times.parts_by(Breakdown::kWork).push_back({"b", time - 6});
  return point;
}

/// On a machine where the base takes `base`, of which `a` has 60%. All of the change is in `b`.
TrendPoint pair_point(const std::string& label, double base, double change, double error = 0.002) {
  TrendPoint point = single_point(label, base * (1 + change), fmt::format("machine {}", base));
  point.is_pair = true;
  PointTimes& times = point.groups.front();
  times.pair = PairChange{base, change, error, 6, 7};
  times.parts_by(Breakdown::kWork)[0] = {"a", 0.6 * base, 0.6 * base};
  times.parts_by(Breakdown::kWork)[1] = {"b", (0.4 + change) * base, 0.4 * base};
  return point;
}

Outcome drift_outcome(const std::vector<TrendPoint>& points, double threshold) {
  return follow_trend(points, {threshold}).outcome();
}

}  // namespace

TEST_CASE("pairs compound across machines, and their errors add up", "[trend]") {
  const std::vector<TrendPoint> points = {pair_point("1", 10, 0.03), pair_point("2", 25, 0.002),
                                          pair_point("3", 4, 0.03), pair_point("4", 10, -0.02)};
  const Trend trend = follow_trend(points, {});
  const std::vector<TrendRow>& rows = trend.series.front().rows;
  CHECK(rows.back().total.change() == close_to(1.03 * 1.002 * 1.03 * 0.98 - 1));
  CHECK(rows.back().total.standard_error == close_to(0.004));
  CHECK(rows.back().total.degrees_of_freedom == 24);
  CHECK(mapped(rows, &TrendRow::is_step) == std::vector{true, false, true, true});
  CHECK(rows[2].layer == "b");
  CHECK(trend.diagnostics.all().empty());
  const std::vector<PartTrend> parts = follow_parts(trend.series.front(), {});
  CHECK(parts[0].key == "b");
  CHECK(parts[0].delta() == close_to(10 * rows.back().total.change()));
  CHECK(parts[1].delta() == close_to(0));
  CHECK(drift_outcome(points, 0.03) == Outcome::kFailed);
  CHECK(drift_outcome(points, 0.06) == Outcome::kPassed);
}

TEST_CASE("a pair of one program is no change, and a wide interval asks for one pair", "[trend]") {
  std::vector<TrendPoint> points(50, pair_point("same", 10, 0.001, 0.02));
  const Trend wide = follow_trend(points, {0.05});
  CHECK(wide.outcome() == Outcome::kUndecided);
  CHECK_THAT(wide.series.front().obstacle, says("record the first build against"));
  for (TrendPoint& point : points) point.is_unchanged = true;
  const Trend exact = follow_trend(points, {0.05});
  CHECK(exact.series.front().rows.back().total.change() == 0);
  CHECK(exact.outcome() == Outcome::kPassed);
}

TEST_CASE("single recordings are compared with the first, so the noise between them does not add up",
          "[trend]") {
  const std::vector<TrendPoint> points = {single_point("1", 10), single_point("2", 10), single_point("3", 11),
                                          pair_point("4", 20, 0.05), single_point("5", 23.1, "machine 20")};
  const Trend trend = follow_trend(points, {});
  const std::vector<TrendRow>& rows = trend.series.front().rows;
  CHECK_FALSE(rows[0].change);
  CHECK(rows[2].total.standard_error == close_to(rows[1].total.standard_error));
  CHECK(rows[4].total.change() == close_to(1.1 * 1.05 * 1.1 - 1));
  CHECK(mapped(rows, &TrendRow::is_step) == std::vector{false, false, true, true, true});
  CHECK(rows[2].layer == "b");
}

TEST_CASE("a trend's gate does not pass what it did not measure", "[trend]") {
  const std::vector<TrendPoint> flat = {single_point("1", 10), single_point("2", 10)};
  REQUIRE(drift_outcome(flat, 0.05) == Outcome::kPassed);
  CHECK(drift_outcome({flat[0]}, 0.05) == Outcome::kUndecided);
  const auto with_last = [&](const std::function<void(TrendPoint&)>& change) {
    std::vector<TrendPoint> points = flat;
    change(points.back());
    return drift_outcome(points, 0.05);
  };
  CHECK(with_last([](TrendPoint& point) { point.workload.conditions.machine = "faster"; }) ==
        Outcome::kUndecided);
  CHECK(with_last([](TrendPoint& point) { point.groups[0].processes.resize(3); }) == Outcome::kUndecided);
  CHECK(with_last([](TrendPoint& point) { point.groups[0].phase = "other"; }) == Outcome::kUndecided);
  CHECK(with_last([](TrendPoint& point) { point.groups[0].best_case = 12; }) == Outcome::kUndecided);
  CHECK(with_last([](TrendPoint& point) {
          point.remarks.push_back({"incomplete-run", "it failed"});
        }) == Outcome::kFailed);
  CHECK_THROWS_WITH(with_last([](TrendPoint& point) {
                      point.remarks.push_back({"dead-clock", "no time"});
                    }),
                    says("a gate cannot use this: 2: no time"));
}

TEST_CASE("only what a sweep varies is no difference", "[trend]") {
  std::vector<TrendPoint> points = {single_point("1", 40), single_point("4", 10)};
  points[0].workload.conditions.threads = 1;
  points[1].workload.conditions.threads = 4;
  CHECK_THROWS_WITH(drift_outcome(points, 0.05), says("threads (1 against 4)"));
  for (TrendPoint& point : points)
    point.sweep = SweepValue{SweepValue::Axis::kThreads, *point.workload.conditions.threads};
  const Trend trend = follow_trend(points, {});
  CHECK(trend.diagnostics.all().empty());
  const std::vector<TrendRow>& rows = trend.series.front().rows;
  CHECK(exponent_between(rows[0], rows[1], rows[1].total.changed).value() == close_to(-1));
  for (TrendPoint& point : points) point.sweep->axis = SweepValue::Axis::kSize;
  CHECK_FALSE(follow_trend(points, {}).diagnostics.all().empty());
}

TEST_CASE("a large model's point stays small, and keeps the small layer that moved", "[trend]") {
  TrendPoint point = pair_point("big", 1000, 0.02);
  for (std::vector<PartTime>& parts : point.groups[0].parts) {
    parts.clear();
    for (int i = 0; i < 2000; ++i)
      parts.push_back({fmt::format("model.decoder.layers.{}.self_attention.{:40}", i, "q"), 30, 30});
    parts.push_back({"small", 21, 1});
  }
  const std::string line = history_line(point);
  CHECK(line.size() < 10'000);
  const std::vector<TrendPoint> saved = {
      read_history("h", Bytes("\xEF\xBB\xBF" + line + "\r\n\r\n")).at(0).point};
  CHECK(follow_trend(saved, {}).series[0].rows[0].layer == "small");
  CHECK(saved[0].groups[0].parts_by(Breakdown::kModule).size() == 2);
  CHECK(history_line(saved[0]) == line);
}

TEST_CASE("a history that is cut anywhere inside a line is refused", "[trend]") {
  const std::string line = history_line(pair_point("1", 10, 0.03));
  for (std::size_t length = 1; length < line.size(); ++length)
    CHECK_THROWS_WITH(read_history("h", Bytes(line + "\n" + line.substr(0, length))), says("h: line 2: "));
  CHECK_THROWS_WITH(read_history("h", Bytes(replaced(line, "\"schema\":1", "\"schema\":2"))), says("newer"));
}

TEST_CASE("a pair whose base is not the build before it leaves a gate undecided", "[trend]") {
  std::vector<TrendPoint> points = {pair_point("1", 10, 0.01), pair_point("2", 10, 0.01)};
  points[0].file_bytes = points[1].base_file_bytes = 1000;
  points[0].groups[0].macs = points[1].groups[0].pair->base_macs = 50;
  const auto after_saving = [&] {
    return mapped(points, [](const TrendPoint& point) {
      return read_history("h", Bytes(history_line(point))).at(0).point;
    });
  };
  REQUIRE(drift_outcome(after_saving(), 0.05) == Outcome::kPassed);
  SECTION("by its size") { points[1].base_file_bytes = 1200; }
  SECTION("by its MACs") { points[1].groups[0].pair->base_macs = 60; }
  CHECK(drift_outcome(after_saving(), 0.05) == Outcome::kUndecided);
  CHECK_THAT(follow_trend(points, {}).doubts.at(0), says("the base of 2 is not the build of 1"));
}

TEST_CASE("a step in one layer is found among single recordings whose machine drifts by more", "[trend]") {
  const std::vector<double> slowdowns = {1, 1.06, 0.97, 0.98, 1.05, 1, 1.07, 1.02};
  // For each row: its step's layer, "?" for a layer's step that the total hides, or "-".
  const auto steps_with = [&](double added_to_b, std::size_t from) {
    std::vector<TrendPoint> points;
    for (const double slowdown : slowdowns) {
      const double jitter = points.size() % 2 == 0 ? 0 : 0.02;
      const double b = 4 + jitter + (points.size() >= from ? added_to_b : 0);
      std::vector<PartTime>& layers =
          points.emplace_back(single_point("p", (6 + b) * slowdown)).groups[0].parts_by(Breakdown::kWork);
      layers[0].time = 6 * slowdown;
      layers[1].time = b * slowdown;
    }
    const Trend trend = follow_trend(points, {});
    return join(mapped(trend.series[0].rows,
                       [](const TrendRow& row) { return row.layer.value_or(row.layer_step ? "?" : "-"); }),
                "");
  };
  CHECK(steps_with(0.4, 3) == "---b----");
  CHECK(steps_with(0.4, 2) == "--?-----");
  CHECK(steps_with(0, 0) == "--------");
}

TEST_CASE("one recording whose layers are all slower is no step, and a lasting change is", "[trend]") {
  const auto rows_that_step = [](const std::vector<double>& times) {
    const std::vector<TrendPoint> points = mapped(times, [](double time) {
      TrendPoint point = single_point("p", time);
      point.groups[0].parts_by(Breakdown::kWork).clear();
      for (const char* key : {"a", "b", "c", "d"})
        point.groups[0].parts_by(Breakdown::kWork).push_back({key, time / 4});
      return point;
    });
    const Trend trend = follow_trend(points, {});
    return join(mapped(trend.series[0].rows,
                       [](const TrendRow& row) {
                         return std::string(!row.is_step ? "-" : row.is_spread_out ? "S" : "L");
                       }),
                "");
  };
  CHECK(rows_that_step({10, 10, 10, 11, 10, 10, 10, 10}) == "--------");
  CHECK(rows_that_step({10, 10, 10, 11, 11, 11, 11, 11}) == "---S----");
}

}  // namespace etinspect::testing
