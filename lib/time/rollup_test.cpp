#include "testing/support.h"

namespace etinspect::testing {

TEST_CASE("times add up in every real recording", "[time]") {
  for (const std::string name : {"mlp", "cnn_xnnpack_int8", "transformer_xnnpack", "loop", "branch", "npu",
                                 "unlike_methods", "two_methods", "fails_midway", "scan"}) {
    INFO(name);
    check_times_add_up(linked(name));
    check_times_add_up({linked(name).front()});
  }
}

TEST_CASE("modules roll up into their ancestors, fold and cut", "[time]") {
  const Arguments profile = made({kernel_run({{"mm", 98}, {"mm", 48}, {"relu", 8}})},
                                 make_record({{"aten.mm.default", "layers.0.fc"},
                                              {"aten.mm.default", "layers.1.fc"},
                                              {"aten.relu.default", "layers.1"}},
                                             R"({"0":1,"1":2,"2":3})")) +
                            Arguments{"--unit", "ns", "--by", "module"};
  const Json rows = report(profile)["rows"];
  CHECK(only(rows, {{"key", "layers.1"}})["self"] == 10);
  CHECK(only(rows, {{"key", "layers.1"}})["total"] == 60);
  CHECK(only(rows, {{"key", ""}})["total"] == 160);
  CHECK(only(rows, {{"key", "(runtime)"}})["self"] == 10);
  CHECK(only(report(profile + Arguments{"--fold"})["rows"], {{"key", "layers.*.fc"}})["calls"] == 2);
  CHECK(column(report(profile + Arguments{"--depth", "1"})["rows"], "key") ==
        Json{"layers", "(runtime)", ""});
}

TEST_CASE("roll-ups name lines, classes and what was not delegated", "[time]") {
  const auto by = [](const std::string& name, const std::string& key) {
    return report(linked(name) + Arguments{"--by", key});
  };
  CHECK(by("cnn", "source")["rows"][0]["text"] == "return self.act(self.conv(x))");
  CHECK(by("cnn", "class")["rows"][0]["key"] == "torch.nn.modules.conv.Conv2d");
  CHECK(by("cnn_xnnpack", "backend")["not_delegated"][0]["key"] == "aten.mean.dim");
  CHECK(only(by("cnn_xnnpack", "op")["rows"], {{"key", "(inserted transpose)"}})["calls"] == 2);
}

TEST_CASE("two levels of latency suggest phases, and outliers stay", "[time]") {
  std::vector<MadeRun> runs;
  for (const Ticks ticks : {9000, 9100, 1000, 1010, 990, 1005, 995, 1000, 1020, 980})
    runs.push_back(kernel_run({{"mm", ticks}}));
  CHECK_THAT(inspect(Arguments{"runs"} + made(runs)).out, says("--phase prefill=:2 --phase decode=2:"));
  CHECK(column(where(report(Arguments{"runs"} + made(runs))["rows"], {{"outlier", true}}), "run") ==
        Json{0, 1});
  CHECK_THAT(inspect(Arguments{"runs"} + made(runs) + Arguments{"--runs", "2:"}).out, !says("--phase"));
}

}  // namespace etinspect::testing
