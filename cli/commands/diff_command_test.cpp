#include <fmt/format.h>

#include "testing/support.h"

namespace etinspect::testing {
namespace {

Arguments repeats(const std::string& name, const std::vector<int>& numbers) {
  Arguments paths;
  for (const int number : numbers) paths.push_back(data(fmt::format("{}/repeats/{:02}.etdp", name, number)));
  return paths;
}

Arguments regression() {
  return Arguments{"diff", "--base"} + repeats("cnn", {1, 2, 3, 4, 5}) + Arguments{"--new"} +
         repeats("cnn_slower", {1, 2, 3, 4, 5}) +
         Arguments{"--base-etrecord", data("cnn/model.etrecord"), "--new-etrecord",
                   data("cnn_slower/model.etrecord")};
}

std::string steady_dump(Ticks ticks) { return make_dump(std::vector(3, kernel_run({{"mm", ticks}}))); }

}  // namespace

TEST_CASE("a regression fails the gate and is named", "[cli]") {
  const std::string junit = scratch("");
  const Json document = report(regression() + Arguments{"--fail-above", "5%", "--junit", junit}, 1);
  CHECK(document["total"]["basis"] == "dumps");
  CHECK(document["total"]["p_value"].get<double>() == close_to(2.0 / 252));
  CHECK(document["total"]["interval"][0] > 0.05);
  CHECK(document["rows"][0]["key"] == "blocks.1.conv aten.convolution.default");
  CHECK(only(document["rows"], {{"status", "added"}})["op"] == "aten.tanh.default");
  CHECK(has_none(document["rows"], {{"status", "removed"}}));
  CHECK_THAT(content_of(junit), says("failures=\"1\"") && says("blocks.1.conv"));
  CHECK(inspect(regression()).status == 0);
  CHECK(inspect(regression() + Arguments{"--fail-above", "5%", "--allow", "5ms"}).status == 0);
}

TEST_CASE("a branch that one run in three takes is not lost in the medians", "[cli]") {
  const auto dump = [](Ticks rare, Ticks jitter = 0) {
    const MadeRun usual = kernel_run({{"add", 1000 + jitter}});
    return scratch(make_dump({usual, usual, kernel_run({{"add", 1000 + jitter}, {"mm", rare}})}));
  };
  Arguments base = {"--base"};
  Arguments changed = {"--new"};
  for (const Ticks jitter : {1, 2, 3, 4, 5}) {
    base.push_back(dump(300, jitter));
    changed.push_back(dump(9000, jitter));
  }
  for (const Arguments& sides : {base + changed, Arguments{dump(300), dump(9000)}}) {
    const Json top = report(Arguments{"diff", "--unit", "ns"} + sides)["rows"][0];
    CHECK_THAT(text_in(top["key"]), says("mm"));
    // A call adds two ticks.
    CHECK(top["base"].get<double>() == close_to(302.0 / 3));
    CHECK(top["new"].get<double>() == close_to(9002.0 / 3));
  }
  const Arguments gate = {"diff", "--exact", "--method", "forward", "--fail-above", "5%", dump(300)};
  CHECK(inspect(gate + Arguments{dump(310)}).status == 0);
  CHECK(inspect(gate + Arguments{dump(9000)}).status == 3);
  CHECK(inspect(gate + Arguments{dump(9000), "--metric", "mean"}).status == 1);
}

TEST_CASE("a first run with an event of its own changes neither other rows nor the verdict", "[cli]") {
  const auto dump = [](std::size_t runs, Ticks stall) {
    std::vector<MadeRun> made(runs, kernel_run({{"add", 1000}}));
    made.front() = kernel_run({{"add", 1000 + stall}, {"copy", 2000}});
    return scratch(make_dump(made));
  };
  const Json document =
      report({"diff", "--exact", "--method", "forward", "--fail-above", "5%", dump(20, 0), dump(10, 99'000)});
  CHECK(only(document["rows"], {{"key", "add.out"}})["delta"] == 0);
}

TEST_CASE("noise passes, and too little data says how much is enough", "[cli]") {
  CHECK(report(Arguments{"diff", "--fail-above", "5%", "--base"} + repeats("cnn", {1, 3, 5, 7, 9}) +
               Arguments{"--new"} + repeats("cnn", {2, 4, 6, 8, 10}))["pass"] == true);
  const Arguments thin = {"diff", scratch(steady_dump(100)), scratch(steady_dump(200)), "--fail-above", "5%"};
  CHECK(warns(report(thin, 3), "few-dumps"));
  CHECK_THAT(inspect(thin).out, says("at least 4 dumps"));
  CHECK(report(thin + Arguments{"--exact"}, 1)["warnings"].empty());
}

TEST_CASE("a slowdown that is neither confirmed nor refuted is undecided", "[cli]") {
  Arguments noisy = {"diff", "--fail-above", "5%", "--base"};
  for (const Ticks ticks : {100, 101, 105, 112}) noisy.push_back(scratch(steady_dump(ticks)));
  noisy.emplace_back("--new");
  for (const Ticks ticks : {103, 111, 115, 125}) noisy.push_back(scratch(steady_dump(ticks)));
  const Result result = inspect(noisy);
  CHECK(result.status == 3);
  CHECK_THAT(result.out, says("more dumps of each build should settle it"));
  CHECK(report(noisy, 3)["total"]["more_dumps"] >= 3);
}

TEST_CASE("two lowerings compare layer by layer", "[cli]") {
  const Json rows = report({"diff", data("cnn/run.etdp"), data("cnn_xnnpack/run.etdp"), "--base-etrecord",
                            data("cnn/model.etrecord"), "--new-etrecord", data("cnn_xnnpack/model.etrecord"),
                            "--by", "module"})["rows"];
  CHECK(only(rows, {{"key", "blocks.1.conv"}})["change"] < -0.9);
  CHECK_THAT(refusal({"diff", data("cnn/run.etdp"), data("cnn_xnnpack/run.etdp"), "--base-etrecord",
                      data("cnn/model.etrecord"), "--by", "module"}),
             says("--new-etrecord"));
}

TEST_CASE("each phase is compared with itself, and the worst decides", "[cli]") {
  const auto dump = [](Ticks prefill, Ticks decode) {
    return scratch(make_dump({kernel_run({{"mm", prefill}}), kernel_run({{"mm", decode}})}));
  };
  const Json document = report({"diff", dump(9000, 100), dump(5000, 200), "--phase", "prefill=:1", "--phase",
                                "decode=1:", "--exact", "--fail-above", "5%"},
                               1);
  CHECK(column(document["totals"], "verdict") == Json{"faster", "slower"});
  CHECK(document["total"]["phase"] == "decode");
}

TEST_CASE("an NPU is gated on its own counter", "[cli]") {
  const auto log = [](int cycles) {
    return scratch(console_log(steady_dump(100), fmt::format("ethosu_pmu_cycle_cntr : {}\n", cycles)));
  };
  const Arguments gate = {"diff", log(3000), log(6000), "--exact", "--fail-above", "5%"};
  const Json unasked = report(gate, 1);
  CHECK(column(unasked["totals"], "verdict") == Json{"same", "slower"});
  CHECK(unasked["total"]["counter"] == "ethosu_pmu_cycle_cntr");
  CHECK(!warns(unasked, "cpu-ticks-only"));
  CHECK(inspect({"diff", log(3000), log(3010), "--exact", "--fail-above", "5%"}).status == 0);
  CHECK(inspect({"diff", log(3000), scratch(console_log(steady_dump(100))), "--exact", "--fail-above", "5%"})
            .status == 3);
  CHECK(report(gate + Arguments{"--counter", "ethosu_pmu_cycle_cntr"}, 1)["total"]["new"] == 2000);
  CHECK_THAT(refusal(gate + Arguments{"--counter", "other"}), says("no counter 'other'"));
}

TEST_CASE("a diff never passes on what it could not measure", "[cli]") {
  const Arguments gate = {"--exact", "--fail-above", "500%"};
  const std::string dead = scratch(make_dump({{{Timed{"Method::execute", kOutside, 11223344, 11223344}}}}));
  CHECK_THAT(refusal(Arguments{"diff", dead, dead} + gate), says("stands still"));
  CHECK_THAT(refusal(Arguments{"diff", data("cnn/run.etdp")} + linked("cnn_slower") + gate),
             says("another model"));
  CHECK_THAT(refusal(Arguments{"diff", scratch(steady_dump(5)), scratch(console_log(steady_dump(5)))} + gate),
             says("different units"));
  CHECK(inspect(Arguments{"diff", scratch(content_of(data("fails_midway/run.etdp")))} +
                linked("fails_midway") + gate)
            .status == 1);
  CHECK(warns(report(Arguments{"diff", scratch(content_of(data("unlike_methods/run.etdp")))} +
                         linked("unlike_methods") + Arguments{"--new-runs", "0::2"} + gate,
                     3),
              "unpaired-method"));
}

TEST_CASE("events that each occur in one run are compared as one", "[cli]") {
  const auto numbered = [](Ticks ticks) {
    std::vector<MadeRun> runs;
    runs.reserve(200);
    for (int run = 0; run < 200; ++run)
      runs.push_back(delegate_run({delegate_event("job " + std::to_string(run), 2000, 2000 + ticks)}));
    return scratch(make_dump(runs));
  };
  const Json top = report({"diff", numbered(1000), numbered(3000), "--unit", "ns"})["rows"][0];
  CHECK(top["key"] == "(events of few runs)");
  CHECK(top["base"] == 1000);
  CHECK(top["new"] == 3000);
}

}  // namespace etinspect::testing
