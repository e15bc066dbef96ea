#include "link/runs/phases.h"

#include "base/lists.h"
#include "link/linker.h"
#include "load/container/dump_file.h"
#include "load/etdump/timings_loader.h"
#include "load/recording/recording_file.h"
#include "testing/support.h"

namespace etinspect::testing {
namespace {

MadeRun decoder_call(Ticks tokens, Ticks stall = 0) {
  return kernel_run({{"mm", 5000 * tokens + stall},
                     {"update_cache", 500 * tokens},
                     {"linear", 900 * tokens},
                     {"view", 100}});
}

MadeRun on_slower_machine(MadeRun run, Ticks factor) {
  for (auto& event : run.events) {
    std::get<Timed>(event).start *= factor;
    std::get<Timed>(event).end *= factor;
  }
  return run;
}

Profile link_described(const std::vector<MadeRun>& runs, const std::string& description,
                       const LinkOptions& options = {}) {
  std::vector<Dump> dumps = unwrap_dumps("1.etdp", Bytes(make_dump(runs)));
  if (!description.empty())
    dumps[0].recording =
        std::make_shared<const Recording>(read_recording("recording.json", Bytes(description)).value());
  return link(std::make_shared<const Timings>(load_timings(std::move(dumps))), nullptr, options);
}

std::string with_requests(const std::string& requests) {
  return R"({"schema": 1, "requests": )" + requests + "}";
}

LinkOptions guessing_options() {
  LinkOptions options;
  options.phases.mode = PhaseOptions::Mode::kSplitCached;
  return options;
}

/// "ppd pd": the first letter of each selected call's phase, with a space between requests.
std::string spelled_phases(const Profile& profile) {
  return join(mapped(profile.requests,
                     [](const ServedRequest& request) {
                       std::string text;
                       for (const RequestCall& call : request.calls) {
                         if (call.selected) text += call.phase.value_or("-").front();
                       }
                       return text;
                     }),
              " ");
}

const std::string kTwoChats = with_requests(
    R"([[{"method": "m", "phase": "prefill", "tokens": 4, "count": 2}, {"method": "m", "phase": "decode"}],
        [{"method": "m", "phase": "prefill", "tokens": 2}, {"method": "m", "phase": "decode", "count": 2}]])");

}  // namespace

TEST_CASE("recorded requests repeat to the end of a dump, whatever the times say", "[phases]") {
  const Profile profile = link_described(std::vector(9, decoder_call(1)), kTwoChats);
  CHECK(spelled_phases(profile) == "ppd pdd ppd");
  CHECK(profile.phase_source == PhaseSource::kRecorded);
  CHECK(profile.requests[0].prompt_tokens == 8U);
  CHECK(profile.requests[1].prompt_tokens == 2U);
  CHECK(profile.blocks.front().method == "m");
}

TEST_CASE("a recording that does not fit its dump is refused", "[phases]") {
  CHECK_THROWS_WITH(
      link_described(std::vector(7, decoder_call(1)), kTwoChats),
      says("recording.json: does not fit 1.etdp, whose 7 inferences end after 1 of a request's 3 calls"));
  CHECK_THROWS_WITH(
      link_described({decoder_call(1), kernel_run({{"add", 5}})}, with_requests(R"([[{"method": "m"}]])")),
      says("recording.json") && says("different instructions"));
  LinkOptions options;
  options.selection.methods = {{"other", {}}};
  CHECK_THROWS_WITH(link_described(std::vector(3, decoder_call(1)), kTwoChats, options),
                    says("--method: recording.json"));
  options = {};
  options.phases.prompt_chunks = {9};
  CHECK_THROWS_WITH(link_described(std::vector(3, decoder_call(1)), kTwoChats, options),
                    says("had 8 tokens, not 9"));
}

TEST_CASE("a dump may end inside a request where a call failed", "[phases]") {
  MadeRun failed = decoder_call(1);
  std::erase_if(failed.events,
                [](const auto& event) { return std::get<Timed>(event).name == "Method::execute"; });
  const Profile profile = link_described({decoder_call(1), failed}, kTwoChats);
  CHECK(spelled_phases(profile) == "p");
  CHECK_FALSE(profile.requests[0].has_whole_prompt());
}

TEST_CASE("a warm-up leaves out whole prompts", "[phases]") {
  LinkOptions options;
  options.selection.warmup = 1;
  CHECK(spelled_phases(link_described(std::vector(6, decoder_call(1)), kTwoChats, options)) == " pdd");
  CHECK(spelled_phases(link_described(std::vector(3, decoder_call(1)), kTwoChats, options)) == "ppd");
}

TEST_CASE("neither a stall nor a slow machine starts a guessed prompt", "[phases]") {
  const MadeRun step = decoder_call(1);
  const std::vector<MadeRun> runs = {
      decoder_call(8), step, decoder_call(1, 4'000'000), step, on_slower_machine(step, 20), step,
      decoder_call(8), step};
  const Profile profile = link_described(runs, "", guessing_options());
  CHECK(spelled_phases(profile) == "pddddd pd");
  CHECK(profile.phase_source == PhaseSource::kGuessed);
  CHECK_FALSE(link_described(runs, "").phase_source);
}

TEST_CASE("stated token counts give the phases without being asked", "[phases]") {
  const std::vector<MadeRun> runs = {decoder_call(64), decoder_call(4), decoder_call(1), decoder_call(1)};
  LinkOptions options;
  options.phases.prompt_chunks = {64};
  for (const Profile& profile :
       {link_described(runs, "", options), link_described(runs, R"({"prompt_chunks": [64]})"),
        link_described(
            runs, with_requests(
                      R"([[{"method": "m", "tokens": 64}, {"method": "m", "tokens": 1, "count": 3}]])"))}) {
    CHECK(spelled_phases(profile) == "pddd");
    CHECK(profile.phase_source == PhaseSource::kGiven);
    CHECK(profile.requests[0].prompt_tokens == 64U);
  }
}

TEST_CASE("calls that a recording gives one size are not split by a guess", "[phases]") {
  const Profile profile =
      link_described(std::vector(3, decoder_call(1)),
                     with_requests(R"([[{"method": "m", "shapes": [[1, 8]]}]])"), guessing_options());
  CHECK(spelled_phases(profile) == "- - -");
  CHECK_FALSE(profile.phase_source);
}

}  // namespace etinspect::testing
