#include "testing/folders.h"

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

TEST_CASE("a larger input is no disturbance, and is named where it may be the cause", "[time]") {
  std::vector<MadeRun> runs(20, kernel_run({{"mm", 7998}}));
  runs[9] = runs[19] = kernel_run({{"mm", 4'000'000}});
  const auto notes_with = [&](const std::string& last_shape) {
    const std::string requests =
        R"({"schema": 1, "requests": [[{"method": "forward", "shapes": [[1, 16]], "count": 9}],
        [{"method": "forward", "shapes": [)" +
        last_shape + "]}]]}";
    return report({folder_with({{"1.etdp", make_dump(runs)}, {"recording.json", requests}})})["notes"];
  };
  CHECK(notes_with("[1, 256]").empty());
  CHECK_THAT(text_in(notes_with("[1, 16]").at(0)["message"]), says("were disturbed:"));
  const Json unstated = report({data("mixed_lengths"), "--warmup", "1"})["notes"];
  CHECK_THAT(text_in(only(unstated, {{"code", "disturbed-runs"}})["message"]), says("or had larger inputs"));
}

TEST_CASE("a branch that is seldom taken keeps its weight", "[time]") {
  const Json document = report(linked("branch") + Arguments{"--by", "work", "--runs", "1:4"});
  for (const Json& row : where(document["rows"], {{"role", "kernel"}})) CHECK(row["typical"] > 0);
  CHECK_FALSE(where(document["rows"], {{"self_p50", 0}}).empty());
}

}  // namespace etinspect::testing
