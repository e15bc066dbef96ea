#include <fmt/format.h>

#include "testing/folders.h"

namespace etinspect::testing {
namespace {

/// `conditions` are more keys for its recording.json.
std::string described_folder(const std::vector<MadeRun>& runs, const std::string& calls,
                             const std::string& conditions = "") {
  return folder_with(
      {{"1.etdp", make_dump(runs)},
       {"recording.json", fmt::format(R"({{"schema": 1, {} "requests": [[{}]]}})", conditions, calls)}});
}

std::string image_folder(int side, const std::string& conditions = "") {
  const std::string shapes = side == 0 ? "null" : fmt::format("[[1, 3, {0}, {0}]]", side);
  return described_folder({kernel_run({{"mm", 1000}})}, R"({"method": "m", "shapes": )" + shapes + "}",
                          conditions);
}

MadeRun cached_call(Ticks ticks) { return kernel_run({{"mm", ticks - 114}, {"update_cache", 100}}); }

std::vector<MadeRun> prompt_and_steps(std::size_t chunks, Ticks ticks) {
  std::vector<MadeRun> runs(chunks, cached_call(ticks));
  runs.insert(runs.end(), 9, cached_call(1000));
  return runs;
}

std::string prompt_folder(std::size_t chunks, std::size_t tokens, Ticks ticks) {
  return described_folder(
      prompt_and_steps(chunks, ticks),
      fmt::format(R"({{"method": "m", "phase": "prefill", "tokens": {0}, "shapes": [[1, {0}]], "count": {1}}},
                                         {{"method": "m", "phase": "decode", "count": 9}})",
                  tokens, chunks));
}

Arguments exact_diff_gate(const std::string& base, const std::string& changed) {
  return {"diff", base, changed, "--exact", "--fail-above", "5%", "--unit", "ns"};
}

}  // namespace

TEST_CASE("a gate compares whole prompts, however they were cut", "[like-for-like]") {
  const Arguments gate = exact_diff_gate(prompt_folder(1, 64, 20'000), prompt_folder(4, 16, 8'000));
  const Json document = report(gate, 1);
  CHECK(document["total"]["base"] == 20'000);
  CHECK(document["total"]["new"] == 32'000);
  CHECK(document["rows"][0]["delta"].get<double>() == close_to(4 * 7'888 - 19'888));
  CHECK(inspect(exact_diff_gate(prompt_folder(4, 16, 8'000), prompt_folder(4, 16, 8'001)) +
                Arguments{"--runs", "1:"})
            .status == 3);
}

TEST_CASE("guessed phases pass only where both builds have as many calls", "[like-for-like]") {
  const auto status = [](std::size_t chunks, Ticks ticks) {
    return inspect(exact_diff_gate(made(prompt_and_steps(2, 20'000))[0],
                                   made(prompt_and_steps(chunks, ticks))[0]))
        .status;
  };
  CHECK(status(2, 20'001) == 0);
  // These chunks are as short as steps, so the guess finds a prompt of one.
  CHECK(status(50, 1'000) == 3);
}

TEST_CASE("a gate refuses other threads, shapes or tokens, unless they are what is measured",
          "[like-for-like]") {
  const std::vector<std::pair<Arguments, std::string>> cases = {
      {exact_diff_gate(image_folder(96), image_folder(48)),
       "input shapes of m (1×3×96×96 against 1×3×48×48)"},
      {exact_diff_gate(image_folder(96, R"("threads": 1,)"), image_folder(96, R"("threads": 4,)")),
       "threads (1 against 4)"},
      {exact_diff_gate(prompt_folder(2, 32, 5'000), prompt_folder(2, 2, 5'000)),
       "tokens of prefill (64 against 4)"}};
  for (const auto& [gate, difference] : cases) {
    CHECK_THAT(refusal(gate), says(difference));
    CHECK(warns(report({"diff", gate[1], gate[2], "--exact"}), "unlike-recordings"));
    CHECK(inspect(gate + Arguments{"--unlike", "--strict"}).status == 0);
  }
}

TEST_CASE("another machine is a note, and what one build does not state is no difference",
          "[like-for-like]") {
  const Json document = report(exact_diff_gate(image_folder(96, R"("machine": "a", "threads": 2,)"),
                                               image_folder(0, R"("machine": "b",)")) +
                               Arguments{"--strict"});
  CHECK_THAT(text_in(only(document["notes"], {{"code", "other-conditions"}})["message"]),
             says("a against b"));
}

TEST_CASE("unlike folders are not pooled in silence", "[like-for-like]") {
  const Arguments pool = {image_folder(0),
                          described_folder({kernel_run({{"mm", 7}})}, R"({"method": "m", "shapes": [[8]]})"),
                          described_folder({kernel_run({{"mm", 9}})}, R"({"method": "m", "shapes": [[9]]})")};
  CHECK(warns(report(pool), "unlike-recordings"));
  CHECK_THAT(
      refusal(Arguments{"check", "--budget", scratch(R"({"rules": [{"latency": "p50", "max": "1s"}]})")} +
              pool),
      says("are pooled, but differ in the input shapes"));
}

}  // namespace etinspect::testing
