#include "testing/support.h"

namespace etinspect::testing {

TEST_CASE("one stall moves no rank and no share in a table", "[time]") {
  std::vector<MadeRun> runs(20, kernel_run({{"mm", 7998}, {"add", 1828}, {"relu", 158}}));
  runs[7] = kernel_run({{"mm", 7998}, {"add", 1828}, {"relu", 4'000'000}});
  const Arguments stalled = made(runs) + Arguments{"--unit", "ns", "--strict"};
  const Json work = report(stalled + Arguments{"--by", "work"});
  CHECK(column(work["rows"], "key") == Json{"mm.out", "add.out", "relu.out", "(runtime)"});
  CHECK(work["rows"][0]["typical_share"] == close_to(0.8));
  CHECK(work["rows"][2]["share"] > 0.9);
  CHECK_THAT(text_in(only(work["notes"], {{"code", "disturbed-runs"}})["message"]),
             says("Run 7 of") && says("relu"));
  CHECK(only(report(stalled + Arguments{"--by", "op"})["rows"], {{"key", "(relu.out)"}})["self_p50"] == 160);
  for (const Arguments& view : {Arguments{}, Arguments{"--by", "op"}}) {
    const std::string table = inspect(stalled + view).out;
    CHECK_THAT(table, says("80.0%") && says("Run 7"));
    CHECK(table.find("mm.out") < table.find("relu.out"));
  }
  runs.erase(runs.begin() + 7);
  CHECK(report(made(runs))["notes"].empty());
}

TEST_CASE("a branch that is seldom taken keeps its weight", "[time]") {
  const Json document = report(linked("branch") + Arguments{"--by", "work", "--runs", "1:4"});
  for (const Json& row : where(document["rows"], {{"role", "kernel"}})) CHECK(row["typical"] > 0);
  CHECK_FALSE(where(document["rows"], {{"self_p50", 0}}).empty());
}

}  // namespace etinspect::testing
