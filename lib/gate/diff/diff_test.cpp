#include <fmt/format.h>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <numeric>
#include <random>

#include "testing/support.h"

namespace etinspect::testing {
namespace {

/// Seven dumps a side of the ten convolutions in testdata/noisy, which were recorded beside ten busy
/// processes.
Json noisy_total(const std::string& base, const std::string& changed, std::mt19937& dice) {
  std::vector<int> numbers(40);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (std::size_t i = numbers.size(); i > 1; --i) std::swap(numbers[i - 1], numbers[dice() % i]);
  Arguments arguments = {"diff", "--warmup", "1", "--fail-above", "5%", "--json"};
  for (std::size_t i = 0; i < 14; ++i) {
    if (i % 7 == 0) arguments.emplace_back(i == 0 ? "--base" : "--new");
    arguments.push_back(
        data(fmt::format("noisy/convolutions/{}/repeats/{:02}.etdp.gz", i < 7 ? base : changed, numbers[i])));
  }
  return Json::parse(inspect(arguments).out)["total"];
}

std::map<std::string, int> verdicts(const std::string& base, const std::string& changed, int draws) {
  std::mt19937 dice(7);
  std::map<std::string, int> counts;
  for (int i = 0; i < draws; ++i) {
    const Json total = noisy_total(base, changed, dice);
    ++counts[text_in(total["verdict"])];
    for (const Json& evidence : total["evidence"]) ++counts[text_in(evidence)];
  }
  return counts;
}

using Layers = std::vector<std::pair<std::string, Ticks>>;

/// One side: `dumps` dumps of ten runs. `layers` gives the kernels of a dump and a run.
Arguments side_of(const std::string& option, int dumps,
                  const std::function<Layers(Ticks dump, Ticks run)>& layers) {
  Arguments arguments = {option};
  for (int dump = 0; dump < dumps; ++dump) {
    std::vector<MadeRun> runs;
    for (Ticks run = 0; run < 10; ++run) runs.push_back(kernel_run(layers(dump, run)));
    arguments.push_back(scratch(make_dump(runs)));
  }
  return arguments;
}

const Arguments kFivePercent = {"diff", "--fail-above", "5%"};

}  // namespace

TEST_CASE("small regressions are caught on a busy machine, and noise is not", "[gate]") {
  auto one_layer = verdicts("base", "one_layer", 20);
  CHECK(one_layer["slower"] >= 18);
  CHECK(one_layer["layer"] >= 18);
  auto all_layers = verdicts("base", "all_layers", 20);
  CHECK(all_layers["floor"] >= 17);
  CHECK(all_layers["same"] == 0);
  auto unchanged = verdicts("base", "base", 40);
  CHECK(unchanged["slower"] <= 1);
  CHECK(unchanged["inconclusive"] <= 3);
  // One layer is 60% slower here, but the whole is faster.
  CHECK(verdicts("all_layers", "one_layer", 20)["slower"] == 0);
}

TEST_CASE("the best-case time is the sum of each layer's fastest time, over equally many runs", "[gate]") {
  // The two layers are never fast in the same run, and the base's extra dumps hold its fastest times.
  const Arguments base = side_of("--base", 7, [](Ticks dump, Ticks run) {
    return Layers{{"mm", (dump < 5 ? 1000 : 500) + run % 2 * 900 + dump}, {"relu", 2900 - run % 2 * 900}};
  });
  const Arguments changed = side_of("--new", 5, [](Ticks dump, Ticks) {
    return Layers{{"mm", 1001 + dump}, {"relu", 2000}};
  });
  const Json floor = report(kFivePercent + base + changed + Arguments{"--unit", "ns"})["total"]["floor"];
  CHECK(floor["base"] == 1000 + 2000 + 14);
  CHECK(floor["new"] == 1001 + 2000 + 14);
}

TEST_CASE("one disturbed dump does not hide a doubled latency", "[gate]") {
  const Arguments base = side_of("--base", 5, [](Ticks dump, Ticks) {
    return Layers{{"mm", dump == 0 ? 2600 : 1000 + dump}};
  });
  const Arguments changed = side_of("--new", 5, [](Ticks dump, Ticks) {
    return Layers{{"mm", 2000 + dump}};
  });
  CHECK(report(kFivePercent + base + changed, 1)["total"]["evidence"] == Json::array({"floor"}));
}

TEST_CASE("a layer is seen through a machine whose speed varies", "[gate]") {
  const auto at_speed = [](Ticks extra) {
    return [extra](Ticks dump, Ticks) {
      const Ticks speed = 100 + dump * 10;
      return Layers{
          {"mm", 30 * speed}, {"relu", 30 * speed}, {"add", 30 * speed}, {"tanh", (10 + extra) * speed}};
    };
  };
  const Arguments sides = side_of("--base", 5, at_speed(0)) + side_of("--new", 5, at_speed(6));
  CHECK(report(kFivePercent + sides, 1)["total"]["evidence"] == Json::array({"layer"}));
  CHECK_THAT(inspect(kFivePercent + sides).out,
             says("(+6.0%) · at equal machine speed") && says("tanh.out is +59.9%"));
}

TEST_CASE("one unusually fast dump does not hide a slower layer", "[gate]") {
  const auto at_speed = [](Ticks extra, Ticks luckiest) {
    return [=](Ticks dump, Ticks) {
      const Ticks speed = dump == 0 ? luckiest : 100 + dump * 10;
      return Layers{
          {"mm", 30 * speed}, {"relu", 30 * speed}, {"add", 30 * speed}, {"tanh", (10 + extra) * speed}};
    };
  };
  const Arguments sides = side_of("--base", 7, at_speed(0, 100)) + side_of("--new", 7, at_speed(8, 90));
  CHECK(report(kFivePercent + sides, 3)["total"]["floor"]["change"] < 0);
}

TEST_CASE("a wait in every run does not dilute a layer's slowdown", "[gate]") {
  // As when a run outlasts its time slice: each run waits twice its own length, in another layer each time.
  const auto preempted = [](Ticks extra) {
    return [extra](Ticks dump, Ticks run) {
      Layers layers;
      for (const char* name : {"mm", "relu", "add", "mul", "tanh"})
        layers.emplace_back(name, 20 * (100 + dump * 10));
      layers.back().second += extra * (100 + dump * 10);
      layers[static_cast<std::size_t>(run) % layers.size()].second += 20'000;
      return layers;
    };
  };
  const Arguments base = side_of("--base", 5, preempted(0));
  CHECK(report(kFivePercent + base + side_of("--new", 5, preempted(6)), 1)["total"]["evidence"] ==
        Json::array({"layer"}));
  CHECK(report(kFivePercent + base + side_of("--new", 5, preempted(2)))["total"]["verdict"] == "same");
}

TEST_CASE("slow runs are gated by a metric", "[gate]") {
  const Arguments sides = side_of("--base", 5,
                                  [](Ticks dump, Ticks) {
                                    return Layers{{"mm", 1000 + dump}};
                                  }) +
                          side_of("--new", 5, [](Ticks dump, Ticks run) {
                            return Layers{{"mm", (run % 5 == 4 ? 10'000 : 1001) + dump}};
                          });
  CHECK(report(kFivePercent + sides)["total"]["verdict"] == "same");
  for (const std::string metric : {"mean", "p90", "p99"})
    CHECK(report(kFivePercent + sides + Arguments{"--metric", metric}, 1)["total"]["evidence"] ==
          Json::array({metric}));
  CHECK(report(kFivePercent + sides + Arguments{"--metric", "mean", "--unit", "ns"}, 1)["total"]["new"] ==
        close_to(2002 + 0.8 * 1001 + 12));
}

TEST_CASE("dumps of one name in folders of one pair are compared with each other", "[gate]") {
  // The processes differ twofold, and in each the new build's second layer takes a tenth longer.
  const auto folder = [](const std::string& pair, Ticks second_layer) {
    std::string path = scratch("") + ".folder";
    std::filesystem::create_directory(path);
    std::ofstream(path + "/recording.json") << Json{{"schema", 1}, {"pair", pair}};
    for (const Ticks speed : {100, 170, 130, 200, 115}) {
      const MadeRun run =
          kernel_run({{"mm", 80 * speed + speed * second_layer % 7}, {"relu", second_layer * speed}});
      std::ofstream(fmt::format("{}/{}.etdp", path, speed), std::ios::binary) << make_dump({run, run, run});
    }
    return path;
  };
  const Arguments gate = {"diff", "--fail-above", "1%", folder("a", 20)};
  const Json paired = report(gate + Arguments{folder("a", 22)}, 1);
  CHECK(paired["total"]["paired"] == true);
  CHECK(paired["total"]["decided_by"]["test"] == "paired");
  CHECK(paired["total"]["decided_by"]["change"].get<double>() == Approx(0.02).margin(0.001));
  CHECK(paired["rows"][0]["key"] == "relu.out");
  CHECK(paired["rows"][0]["p_value"] < 0.001);
  CHECK(report({"diff", folder("a", 20), folder("b", 22)})["total"]["paired"] == false);
}

TEST_CASE("a loop that is longer in only some runs does not pass", "[gate]") {
  const auto gate = [](const std::string& base, const std::string& changed) {
    return inspect({"diff", data("changes/loop/" + base + ".etdp.gz"),
                    data("changes/loop/" + changed + ".etdp.gz"), "--warmup", "1", "--exact", "--fail-above",
                    "20%"});
  };
  CHECK(gate("base", "new").status == 3);
  CHECK_THAT(gate("base", "new").out, says("more iterations"));
  CHECK(gate("new", "new_again").status == 0);
  CHECK(gate("new", "base").status == 0);
}

TEST_CASE("a branch that changed and never ran does not pass", "[gate]") {
  const auto gate = [](const std::string& dump, const std::string& program) {
    const std::string folder = data("changes/rare_arm") + "/";
    return inspect({"diff", folder + "base_usual.etdp.gz", folder + dump + ".etdp.gz", "--base-pte",
                    folder + "base.pte", "--new-pte", folder + program + ".pte", "--warmup", "1", "--exact",
                    "--fail-above", "100%"});
  };
  CHECK(gate("new_usual", "new").status == 3);
  CHECK_THAT(gate("new_usual", "new").out, says("no run took"));
  CHECK(gate("base_usual_again", "base").status == 0);
}

TEST_CASE("a renamed module keeps its rows, and a comment names the layer and its line", "[gate]") {
  const auto build = [](const std::string& option, const std::string& module, Ticks ticks) {
    const std::string record = make_record({{"aten.add.Tensor", "stem"},
                                            {"aten.mm.default", module + ".a"},
                                            {"aten.relu.default", module + ".b"}},
                                           R"({"0":1,"1":2,"2":3})");
    return Arguments{option, scratch(make_dump({kernel_run({{"add", 100}, {"mm", ticks}, {"relu", 100}})})),
                     option + "-etrecord", scratch(record)};
  };
  const Arguments gate =
      kFivePercent + Arguments{"--exact"} + build("--base", "body", 500) + build("--new", "trunk", 900);
  const Json rows = report(gate, 1)["rows"];
  CHECK(where(rows, {{"status", "matched"}}).size() == rows.size());
  CHECK(rows[0]["base_key"] == "body.a aten.mm.default");
  const Json modules = report(gate + Arguments{"--by", "module"}, 1)["rows"];
  CHECK(where(modules, {{"status", "matched"}}).size() == modules.size());
  CHECK(modules[0]["key"] == "trunk.a");
  const std::string comment = inspect(gate + Arguments{"--format", "markdown"}).out;
  CHECK(comment.starts_with("### Performance: forward is 55.9% slower"));
  CHECK_THAT(comment, says("most in: trunk.a aten.mm.default +400 ns") && says("at model.py:2"));
}

TEST_CASE("two programs are compared without a run", "[gate]") {
  const std::string narrow = data("programs/cnn_xnnpack/model.pte");
  const std::string wide = data("programs/cnn_wide/model.pte");
  const Json size = only(report({"diff", narrow, wide})["totals"], {{"measure", "file_bytes"}});
  CHECK(size["base"] == content_of(narrow).size());
  CHECK(size["new"] == content_of(wide).size());
  CHECK(inspect(kFivePercent + Arguments{narrow, wide}).status == 1);
  CHECK(inspect(kFivePercent + Arguments{wide, narrow}).status == 0);
  CHECK_THAT(refusal(kFivePercent + Arguments{wide, wide}), says("for both builds"));
  const Json lost = report(kFivePercent + Arguments{narrow, data("programs/cnn_portable/model.pte")}, 1);
  CHECK(only(lost["rows"], {{"key", "XnnpackBackend"}})["status"] == "removed");
  const Json timed = report({"diff", data("programs/cnn_xnnpack"), data("programs/cnn_wide")});
  CHECK(only(timed["program"], {{"measure", "file_bytes"}}) == size);
}

TEST_CASE("a base that was nearly always disturbed does not hide a doubled latency", "[gate]") {
  const Arguments base = side_of("--base", 7, [](Ticks dump, Ticks) {
    return Layers{{"mm", (dump == 0 ? 1000 : 2200) + dump}};
  });
  const Arguments changed = side_of("--new", 7, [](Ticks dump, Ticks) {
    return Layers{{"mm", 2000 + dump}};
  });
  CHECK(inspect(kFivePercent + base + changed).status == 3);
}

}  // namespace etinspect::testing
