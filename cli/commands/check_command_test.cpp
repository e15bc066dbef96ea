#include <fmt/format.h>
#include "testing/support.h"

namespace etinspect::testing {
namespace {

Arguments check(const Arguments& profile, const std::string& rules) {
  return Arguments{"check"} + profile + Arguments{"--budget", scratch("{\"rules\": [" + rules + "]}")};
}

}  // namespace

TEST_CASE("each measure is checked against its limit", "[cli]") {
  const Arguments profile =
      made({kernel_run({{"mm", 78}, {"relu", 8}})},
           make_record({{"aten.mm.default", "a.b"}, {"aten.relu.default", "ab"}}, R"({"0":1,"1":2})"));
  const Json rows = report(
      check(
          profile,
          R"({"latency": "p50", "max": "0.1us"}, {"module": "a", "max": "79%"}, {"op": "aten.relu.default", "max": "1us"},
                                              {"backend": "QnnBackend", "min": "1%"}, {"load": "max", "max": "1s"})") +
          Arguments{"--unit", "ns"},
      1)["rows"];
  CHECK(column(rows, "actual") == Json{100, 0.8, 10, 0, nullptr});
  CHECK(column(rows, "pass") == Json{true, false, true, false, nullptr});
}

TEST_CASE("a percentile of the runs that took another branch passes no rule", "[cli]") {
  // Two of these runs take the sine, and one the cosine.
  const Arguments profile = linked("branch") + Arguments{"--runs", ":3"};
  CHECK(inspect(check(profile, R"({"op": "aten.sin", "statistic": "p50", "max": "1s"})")).status == 0);
  CHECK(inspect(check(profile, R"({"op": "aten.cos", "statistic": "p50", "max": "1ns"})")).status == 3);
  CHECK(inspect(check(profile, R"({"op": "aten.cos", "max": "1ns"})")).status == 1);
}

TEST_CASE("one iteration of a loop can break a limit on MACs, but not meet it", "[cli]") {
  const Arguments scan = {data("programs/small/scan.pte")};
  CHECK(inspect(check(scan, R"({"count": "macs", "max": 1000})")).status == 1);
  CHECK(inspect(check(scan, R"({"count": "macs", "max": 2000})")).status == 3);
  CHECK(inspect(check(scan, R"({"count": "kernel_calls", "max": 2000})")).status == 0);
  CHECK_THAT(inspect(Arguments{"program"} + scan).out, says("one iteration") && !says("≤"));
  const Arguments branch = {data("programs/branch_state/model.pte")};
  CHECK(inspect(check(branch, R"({"count": "macs", "max": 1000000000})")).status == 0);
}

TEST_CASE("time that cannot be attributed leaves a rule undecided", "[cli]") {
  const Arguments opaque =
      made({delegate_run({})},
           make_delegated_record({{"aten.mm.default", "net.a"}, {"aten.mm.default", "net.b"}}, "MPSBackend"));
  const std::string junit = scratch("");
  CHECK(report(check(opaque, R"({"module": "net.a", "max": "5us"})") + Arguments{"--junit", junit},
               3)["rows"][0]["pass"]
            .is_null());
  CHECK_THAT(content_of(junit), says("errors=\"1\"") && says("&lt;= 5us"));
  // The whole call takes 10 µs, so neither of these depends on what is inside it.
  CHECK(report(check(opaque, R"({"module": "net.a", "max": "11us"})"))["rows"][0]["at_most"] == 0.01);
  CHECK(inspect(check(opaque, R"({"module": "net.a", "min": "11us"})")).status == 1);
  CHECK(inspect(check(opaque, R"({"module": "net", "max": "1s"})")).status == 0);
  // The activation is fused into the convolution before it.
  CHECK(inspect(check(linked("cnn_xnnpack"), R"({"module": "stem.act", "max": "1us"})")).status == 3);
  CHECK(inspect(check(linked("cnn_xnnpack"), R"({"module": "stem", "max": "1s"})")).status == 0);
}

TEST_CASE("time that may be a module's does not pass as another's", "[cli]") {
  CHECK_THAT(text_in(report(check(linked("shared_cell"), R"({"module": "cell", "max": "10%"})"),
                            3)["rows"][0]["reason"]),
             says("strict=True"));
  CHECK(inspect(check(linked("shared_cell"), R"({"module": "cell", "max": "1s"})")).status == 0);
  const Arguments renamed =
      made({kernel_run({{"fused_thing", 50}, {"relu", 5}})},
           make_record({{"aten.gelu.default", "a"}, {"aten.relu.default", "b"}}, R"({"1":2})"));
  CHECK(inspect(check(renamed, R"({"module": "a", "max": "1ns"})")).status == 3);
}

TEST_CASE("a typo in a rule never passes", "[cli]") {
  const auto cause = [](const std::string& rule) { return refusal(check(linked("cnn_xnnpack"), rule)); };
  CHECK_THAT(cause(R"({"module": "blokcs", "max": "1s"})"), says("line 1") && says("did you mean 'blocks'"));
  CHECK_THAT(cause(R"({"op": "convolution", "max": "1s"})"), says("aten.convolution.default"));
  CHECK_THAT(cause(R"({"backend": "XnnpakBackend", "max": "1%"})"), says("XnnpackBackend"));
  CHECK_THAT(cause(R"({"backend": "portable", "max": "1%"})"), says("'(not delegated)'"));
  CHECK_THAT(cause(R"({"latency": "p50", "max": "1s", "phase": "decode"})"), says("decode"));
  CHECK_THAT(cause(R"({"latency": "p50", "max": "6M cycles"})"), says("cycles"));
  CHECK_THAT(cause(R"({"counter": "npu", "max": 5})"), says("no counter"));
  CHECK_THAT(refusal(check({data("cnn/run.etdp")}, R"({"module": "stem", "max": "1s"})")),
             says("--etrecord"));
}

TEST_CASE("a counter is checked per inference, and a failed run fails", "[cli]") {
  const std::string log = scratch(console_log(
      make_dump({delegate_run({})}), "ethosu_pmu_cycle_cntr : 14000000 (7000000.00 per inference)\n"));
  CHECK(report(check({log}, R"({"counter": "ethosu_pmu_cycle_cntr", "max": "6M cycles"})"),
               1)["rows"][0]["actual"] == 7e6);
  const std::string dead = scratch(console_log(make_dump({delegate_run({})}), "ethosu_pmu_cycle_cntr : 0\n"));
  CHECK_THAT(refusal(check({log, dead}, R"({"counter": "ethosu_pmu_cycle_cntr", "max": "6M cycles"})")),
             says("stands still"));
  CHECK(inspect(check(linked("fails_midway"), R"({"latency": "max", "max": "9s"})")).status == 1);
}

TEST_CASE("a log with counters and no dump is gated on its counters, and never on time", "[cli]") {
  const auto counter_line = [](int cycles) {
    return fmt::format("ethosu_pmu_cycle_cntr : {} ({}.00 per inference)\n", 2 * cycles, cycles);
  };
  const std::string base = scratch(counter_line(1000));
  const std::string slower = scratch(counter_line(1200));
  const std::string with_dump = scratch(console_log(make_dump({delegate_run({})}), counter_line(1200)));
  const std::string rule = R"({"counter": "ethosu_pmu_cycle_cntr", "max": "1100 cycles"})";
  CHECK(report(check({base}, rule))["rows"][0]["actual"] == 1000);
  CHECK(inspect(check({slower}, rule)).status == 1);
  CHECK(inspect(check({base}, R"({"latency": "p50", "max": "9M cycles"})")).status >= 2);

  const Arguments gate = {"diff", "--exact", "--fail-above", "5%"};
  const Arguments on_counter = gate + Arguments{"--counter", "ethosu_pmu_cycle_cntr"};
  const Json total = report(on_counter + Arguments{base, slower}, 1, Expect::kNoRows)["totals"].at(0);
  CHECK((total["base"] == 1000 && total["new"] == 1200));
  CHECK(inspect(on_counter + Arguments{slower, base}).status == 0);
  CHECK(inspect(on_counter + Arguments{base, with_dump}).status == 1);
  CHECK(inspect(on_counter + Arguments{with_dump, base}).status == 0);
  CHECK_THAT(inspect(on_counter + Arguments{base, slower, "--format", "markdown"}).out, !says("Warning"));
  CHECK_THAT(refusal(on_counter + Arguments{base, base}), says("for both builds"));
  // An NPU's cycles are gated unasked, but the times that were asked for are unknown.
  CHECK(inspect(gate + Arguments{base, slower}).status == 1);
  CHECK(inspect(gate + Arguments{slower, base}).status == 3);
}

TEST_CASE("a rule takes a statistic, a pattern of modules and an op without its overload", "[cli]") {
  std::vector<MadeRun> runs(4, kernel_run({{"mm", 98}, {"mm", 198}, {"relu", 8}}));
  runs.push_back(kernel_run({{"mm", 5098}, {"mm", 198}, {"relu", 8}}));
  const Arguments stalled = made(runs, make_record({{"aten.mm.default", "layers.0.attention"},
                                                    {"aten.mm.default", "layers.1.attention.out"},
                                                    {"aten.relu.default", "layers.1.act"}},
                                                   R"({"0":1,"1":2,"2":3})"));
  const Json rows = report(
      check(
          stalled,
          R"({"module": "layers.*.attention", "max": "1s"}, {"module": "layers.*.attention", "statistic": "p50", "max": "1s"},
      {"op": "aten.mm", "statistic": "max", "max": "1s"}, {"module": "layers.1.act", "statistic": "p50", "max": "9%"})") +
      Arguments{"--unit", "ns"})["rows"];
  CHECK(column(rows, "actual") == Json{1300, 300, 5300, 10.0 / 320});
  CHECK_THAT(refusal(check(stalled, R"({"module": "layers.*.atention", "max": "1s"})")),
             says("has no module"));
  CHECK_THAT(refusal(check(stalled, R"({"latency": "p50", "statistic": "p90", "max": "1s"})")),
             says("'statistic' goes with"));
}

TEST_CASE("a program is held to a budget without a dump", "[cli]") {
  const Arguments program = {data("programs/cnn_xnnpack/model.pte")};
  const Json rows =
      report(check(program, R"({"size": "file", "max": "1MB"}, {"memory": "planned", "max": "1KiB"},
      {"count": "partitions", "max": 1}, {"count": "kernel_calls", "max": 0})"),
             1)["rows"];
  CHECK(column(rows, "pass") == Json{true, false, true, true});
  CHECK(column(rows, "limit") == Json{1e6, 1024, 1, 0});
  CHECK(rows[0]["actual"] == content_of(program[0]).size());
  CHECK_THAT(refusal(check(program, R"({"latency": "p50", "max": "1s"})")), says("needs a dump"));
  CHECK_THAT(refusal(check(linked("mlp"), R"({"size": "file", "max": "1MB"})")), says("--pte"));
  CHECK_THAT(refusal(check(program, R"({"count": "partitons", "max": 1})")), says("'partitions'"));
  CHECK_THAT(refusal(check(program, R"({"size": "file", "max": "1ms"})")), says("cannot be in ms"));
  CHECK_THAT(refusal(check(program, R"({"count": "partitions", "max": 1, "method": "x"})")),
             says("it has forward"));
  const std::string budget = scratch("");
  CHECK(inspect({"check", program[0], "--write-budget", budget}).status == 0);
  CHECK(inspect({"check", data("programs/cnn_portable/model.pte"), "--budget", budget}).status == 1);
}

TEST_CASE("a written budget holds for other processes, and for a faster delegate", "[cli]") {
  const std::string budget = scratch("");
  int failures = 0;
  for (const std::string first : {"01", "04", "07"}) {
    REQUIRE(inspect({"check", data("cnn/repeats/" + first + ".etdp"), "--warmup", "1", "--write-budget",
                     budget, "--headroom", "20%"})
                .status == 0);
    for (const std::string second : {"02", "03", "05", "06", "08", "09", "10"})
      failures +=
          inspect({"check", data("cnn/repeats/" + second + ".etdp"), "--warmup", "1", "--budget", budget})
              .status;
  }
  CHECK(failures == 0);
  const auto delegated = [](Ticks ticks) {
    return made({{{Timed{"DELEGATE_CALL", 0, 100, 100 + ticks},
                   Timed{"Method::execute", kOutside, 0, 1000 + ticks}}}},
                make_delegated_record({{"aten.mm.default", "a"}}, "MPSBackend"));
  };
  REQUIRE(inspect(Arguments{"check", "--write-budget", budget} + delegated(9000)).status == 0);
  CHECK(inspect(Arguments{"check", "--budget", budget} + delegated(1000)).status == 0);
}

TEST_CASE("a written budget passes its recording and catches a slower one", "[cli]") {
  const std::string budget = scratch("");
  CHECK(inspect(Arguments{"check"} + linked("unlike_methods") +
                Arguments{"--write-budget", budget, "--headroom", "0%"})
            .status == 0);
  CHECK_THAT(content_of(budget), says(R"("method": "image")"));
  CHECK(
      inspect({"check", data("cnn/repeats/01.etdp"), "--write-budget", budget, "--headroom", "10%"}).status ==
      0);
  CHECK(inspect({"check", data("cnn_slower/repeats/01.etdp"), "--budget", budget}).status == 1);
}

TEST_CASE("a tail does not pass on a few runs, and can fail on them", "[cli]") {
  const auto status = [](std::size_t runs, const std::string& rule) {
    return inspect(check({scratch(make_dump(std::vector(runs, kernel_run({{"mm", 78}}))))}, rule)).status;
  };
  CHECK(status(1, R"({"latency": "p99", "max": "1s"})") == 3);
  CHECK(status(1, R"({"latency": "p99", "max": "1ns"})") == 1);
  CHECK(status(1, R"({"latency": "max", "max": "1s"})") == 0);
  CHECK(status(5, R"({"latency": "p99", "max": "1s"})") == 0);
}

TEST_CASE("a counter's limit holds for every log, and is in the counter's unit", "[cli]") {
  const auto log_of = [](const std::string& cycles) {
    return scratch(console_log(make_dump({delegate_run({})}), "ethosu_pmu_cycle_cntr : " + cycles + "\n"));
  };
  const Arguments logs = {log_of("600"), log_of("1200")};
  CHECK(report(check(logs, R"({"counter": "ethosu_pmu_cycle_cntr", "max": "1000"})"),
               1)["rows"][0]["actual"] == 1200);
  CHECK(report(check(logs, R"({"counter": "ethosu_pmu_cycle_cntr", "min": "700"})"),
               1)["rows"][0]["actual"] == 600);
  CHECK_THAT(refusal(check(logs, R"({"counter": "ethosu_pmu_cycle_cntr", "max": "1MB"})")),
             says("cannot be given in"));
}

TEST_CASE("a load rule that names a method passes only if the loads are known to be that method's", "[cli]") {
  CHECK(inspect(check({data("programs/whisper")}, R"({"load": "min", "method": "encoder", "max": "9s"})"))
            .status == 3);
  CHECK(inspect(check({data("programs/whisper")}, R"({"load": "min", "max": "9s"})")).status == 0);
  CHECK(inspect(check({data("programs/cnn_xnnpack")}, R"({"load": "min", "method": "forward", "max": "9s"})"))
            .status == 0);
}

TEST_CASE("a rule on tokens does not change what another rule measures", "[cli]") {
  const std::string rule = R"({"latency": "max", "max": "1s"})";
  const Json alone = report(check({data("programs/whisper")}, rule))["rows"];
  Json together =
      report(check({data("programs/whisper")}, rule + R"(, {"tokens": "decode", "min": "1/s"})"))["rows"];
  together.erase(together.size() - 1);
  CHECK(together == alone);
}

TEST_CASE("a written budget limits the MACs, and sees a layer that lost int8", "[cli]") {
  const std::string budget = scratch("");
  REQUIRE(inspect({"check", data("programs/cnn_int8/model.pte"), "--write-budget", budget}).status == 0);
  const auto passes = [&](const std::string& build, const std::string& subject) {
    return only(report({"check", data("programs/" + build + "/model.pte"), "--budget", budget}, 1)["rows"],
                {{"subject", subject}})["pass"];
  };
  CHECK(passes("cnn_xnnpack", "float_macs") == false);
  CHECK(passes("cnn_xnnpack", "macs") == true);
  CHECK(passes("cnn_wide", "macs") == false);
}

TEST_CASE("a written budget takes no limit from stalls or from logged values", "[cli]") {
  // Three layers take 1 us each. Each of the first `stalled` runs waits 6 us in another of them.
  const auto dump = [](std::size_t stalled) {
    std::vector<MadeRun> runs;
    for (std::size_t run = 0; run < 9; ++run) {
      const auto ticks = [&](std::size_t layer) -> Ticks {
        return run < stalled && run % 3 == layer ? 7000 : 1000;
      };
      runs.push_back(kernel_run({{"mm", ticks(0)}, {"add", ticks(1)}, {"relu", ticks(2)}}));
    }
    return scratch(make_dump(runs));
  };
  const std::string budget = scratch("");
  CHECK(report({"check", dump(2), "--write-budget", budget})["rows"][0]["subject"] == "p50");
  const Json busy = report({"check", dump(7), "--write-budget", budget, "--unit", "us"});
  CHECK(busy["rows"][0]["subject"] == "min");
  CHECK(busy["rows"][0]["limit"] < 3.5);
  CHECK_THAT(only(busy["notes"], {{"code", "noisy-baseline"}})["message"].get<std::string>(),
             says("fastest run"));
  CHECK_THAT(refusal({"check", dump(9), "--write-budget", budget}), says("too disturbed"));
  CHECK_THAT(refusal({"check", data("cnn/run.etdp"), data("cnn/debug.etdp"), "--write-budget", budget}),
             says("debug.etdp: logged intermediate values"));
}

}  // namespace etinspect::testing
