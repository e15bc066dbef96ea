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
          R"({"latency": "p90", "max": "0.1us"}, {"module": "a", "max": "79%"}, {"op": "aten.relu.default", "max": "1us"},
                                              {"backend": "QnnBackend", "min": "1%"}, {"load": "max", "max": "1s"})") +
          Arguments{"--unit", "ns"},
      1)["rows"];
  CHECK(column(rows, "actual") == Json{100, 0.8, 10, 0, nullptr});
  CHECK(column(rows, "pass") == Json{true, false, true, false, nullptr});
}

TEST_CASE("time that cannot be attributed leaves a rule undecided", "[cli]") {
  const Arguments opaque =
      made({delegate_run({})},
           make_delegated_record({{"aten.mm.default", "net.a"}, {"aten.mm.default", "net.b"}}, "MPSBackend"));
  const std::string junit = scratch("");
  CHECK(report(check(opaque, R"({"module": "net.a", "max": "1s"})") + Arguments{"--junit", junit},
               3)["rows"][0]["pass"]
            .is_null());
  CHECK_THAT(content_of(junit), says("errors=\"1\"") && says("&lt;= 1s"));
  CHECK(inspect(check(opaque, R"({"module": "net", "max": "1s"})")).status == 0);
  // The activation is fused into the convolution before it.
  CHECK(inspect(check(linked("cnn_xnnpack"), R"({"module": "stem.act", "max": "1s"})")).status == 3);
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

}  // namespace etinspect::testing
