#include <random>

#include "testing/support.h"

namespace etinspect::testing {
namespace {

/// Kernels, loops, branches and delegates whose events nest, overlap or use another clock.
MadeRun random_run(std::mt19937& dice) {
  const auto roll = [&](unsigned sides) -> Ticks { return dice() % sides; };
  MadeRun run;
  Ticks now = 1000;
  for (InstructionId instruction = 0; instruction < 8; ++instruction) {
    for (Ticks repeats = roll(3); repeats > 0; --repeats) {
      const Ticks start = now += roll(9);
      now += 300 + roll(999);
      for (Ticks i = 0, count = instruction % 3 == 0 ? roll(4) : 0; i < count; ++i) {
        const Ticks from = roll(9) == 0 ? 0 : start + roll(150);
        run.events.emplace_back(Timed{std::to_string(roll(3)), instruction, from,
                                      from + roll(roll(9) == 0 ? 5000 : 150), "", Naming::kDelegateNumber});
      }
      if (instruction % 3 == 1)
        run.events.emplace_back(Timed{"native_call_add.out", instruction, start + roll(9), now - roll(9)});
      run.events.emplace_back(Timed{instruction % 3 == 0   ? "DELEGATE_CALL"
                                    : instruction % 3 == 1 ? "OPERATOR_CALL"
                                                           : "JF_CALL",
                                    instruction, start, now});
    }
  }
  if (roll(9) > 0) run.events.emplace_back(Timed{"Method::execute", kOutside, 990, now + 1 + roll(9)});
  return run;
}

/// `arguments` read the file from standard input.
void check_survives(const Arguments& arguments, const std::string& content) {
  const Result result = inspect(arguments + Arguments{"--json"}, content);
  // The helper `inspect` fails the test on an "internal error". No file this small may exhaust the memory
  // either.
  REQUIRE_THAT(result.err, !says("out of memory"));
  REQUIRE((result.status == 2 ? result.out.empty() && !result.err.empty() : Json::accept(result.out)));
}

std::vector<std::pair<Arguments, std::string>> small_files() {
  const std::string dump = content_of(data("nan/debug.etdp"));
  const std::string budget = R"(/* c */ {"rules": [{"latency": "p50", "max": "1 s"}]})";
  return {
      {{"tensors", "-", "--debug-buffer", data("nan/debug.bin")}, dump},
      {{"-"}, dump.substr(4)},
      {{"-"}, console_log(make_dump({kernel_run({{"mm", 5}})}), "ethosu_pmu_cycle_cntr : 5\n")},
      {{"-"}, Json{{"id", "5f0c"}, {"text", console_log(make_dump({kernel_run({{"mm", 5}})}))}}.dump()},
      {{"memory", "-"}, "I method_allocator_used: 60 / 65536\nI method_allocator_planned:  2048 bytes\n"},
      {{"size", "-"}, content_of(data("changes/weights/outside.pte"))},
      {{"program", data("external_weights/model.pte"), "-"}, content_of(data("external_weights/model.ptd"))},
      {{"-", data("failed/kernel/model.pte")}, content_of(data("failed/kernel/console.log"))},
      {{"graph", "-"}, make_record({{"aten.mm.default", "a"}}, R"({"0":1})")},
      {{"tensors", data("nan/debug.etdp"), "--debug-buffer", "-"}, content_of(data("nan/debug.bin"))},
      {{"check", data("npu/run.etdp"), "--budget", "-"}, budget},
      {{"compile", "-"}, content_of(data("compile/chromium_events.json")).substr(0, 900)},
  };
}

}  // namespace

TEST_CASE("times add up in every report of a random profile", "[property]") {
  for (unsigned seed = 0; seed < 25; ++seed) {
    INFO("seed " << seed);
    std::mt19937 dice(seed);
    std::vector<MadeRun> runs;
    while (runs.size() < 6) runs.push_back(runs.empty() || dice() % 2 == 0 ? random_run(dice) : runs.back());
    const Arguments profile = made(runs) + Arguments{"--phase", "even=0::2"};
    check_times_add_up(profile);
    CHECK(Json::accept(inspect(profile + Arguments{"--format", "trace"}).out));
  }
}

TEST_CASE("a file cut at any length is refused or read", "[property]") {
  for (const auto& [arguments, content] : small_files()) {
    for (std::size_t length = 0; length <= content.size(); ++length)
      check_survives(arguments, content.substr(0, length));
  }
}

TEST_CASE("a file with random damage is refused or read", "[property]") {
  std::mt19937 dice(1);
  for (const auto& [arguments, content] : small_files()) {
    for (int round = 0; round < 200; ++round) {
      std::string damaged = content;
      for (int i = 0; i < 3; ++i) damaged[dice() % damaged.size()] = static_cast<char>(dice());
      check_survives(arguments, damaged);
    }
  }
}

}  // namespace etinspect::testing
