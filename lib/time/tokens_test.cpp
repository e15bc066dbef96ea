#include <fmt/format.h>
#include <tuple>

#include "base/statistics.h"
#include "testing/support.h"

namespace etinspect::testing {
namespace {

Arguments llama(const std::string& dump) {
  return {data("programs/llama_8da4w/" + dump), data("programs/llama_8da4w/model.pte")};
}

/// What the recorder itself logged.
Json llama_facts(const std::string& dump) {
  return Json::parse(content_of(data("programs/llama_8da4w/facts.json")))[dump];
}

Json prefill_runs(const Arguments& arguments) {
  return column(
      where(report(Arguments{"runs", "--phase", "auto"} + arguments)["rows"], {{"phase", "prefill"}}), "run");
}

/// A step of `tokens` tokens with `context` before them.
MadeRun cached_step(Ticks tokens, Ticks context = 0) {
  return kernel_run({{"mm", 1000 * tokens},
                     {"update_cache", 100 * tokens},
                     {"custom_sdpa", 100 * tokens + context},
                     {"linear", 900 * tokens}});
}

}  // namespace

TEST_CASE("a Llama's phases and rates are the recorder's", "[time]") {
  for (const auto& [dump, logged_as, chunks] :
       {std::tuple{"run.etdp.gz", "run.etdp", "64"}, {"chat.etdp.gz", "chat.etdp.gz", "127,13"}}) {
    const Json facts = llama_facts(logged_as);
    CHECK(prefill_runs(llama(dump) + Arguments{"--tokens", chunks}) == facts["prefill_runs"]);
    const Json rows = report(Arguments{"tokens", "--tokens", chunks} + llama(dump))["rows"];
    std::vector<double> prompt_rates;
    double tokens = 0;
    double nanoseconds = 0;
    for (const Json& call : facts["runs"]) {
      if (call["phase"] == "prefill") {
        tokens += number_in(call["tokens"]);
        nanoseconds += number_in(call["execute_ns"]);
      } else if (tokens > 0) {
        prompt_rates.push_back(1e9 * std::exchange(tokens, 0) / std::exchange(nanoseconds, 0));
      }
    }
    CHECK(only(rows, {{"phase", "prefill"}})["tokens_per_second"] == close_to(median(prompt_rates)));
    CHECK(only(rows, {{"phase", "decode"}})["tokens_per_second"] ==
          close_to(1e9 / number_in(facts["decode_p50_ns"])));
  }
  const Json alone = report({"tokens", llama("run.etdp.gz")[0], "--unit", "ns"});
  CHECK(alone["time_to_first_token"] == llama_facts("run.etdp")["time_to_first_token_ns"]);
  CHECK(only(alone["rows"], {{"phase", "prefill"}})["tokens_per_second"].is_null());
  CHECK_THAT(inspect(llama("run.etdp.gz")).out, says("--phase auto") && !says("cold"));
  CHECK_THAT(refusal(Arguments{"tokens"} + linked("cnn")), says("KV cache"));
}

TEST_CASE("the first token waits for the encoder, and only the decoder has a rate", "[tokens]") {
  const Json runs = report({"runs", data("requests/multimodal")})["rows"];
  std::vector<double> waits;
  for (const Json& run : runs) {
    if (run["phase"] == "encode") waits.push_back(0);
    if (run["phase"] != "decode") waits.back() += number_in(run["latency"]);
  }
  const Json document = report({"tokens", data("requests/multimodal")});
  CHECK(document["phase_source"] == "recorded");
  CHECK(document["prompts"] == waits.size());
  CHECK(document["time_to_first_token"] == close_to(median(waits)));
  CHECK(only(document["rows"], {{"method", "text_decoder"}, {"phase", "prefill"}})["tokens"] ==
        25 * waits.size());
  CHECK(only(document["rows"], {{"method", "token_embedding"}, {"phase", "decode"}})["tokens_per_second"]
            .is_null());
}

TEST_CASE("a stall is no prompt, and growth names its operator", "[time]") {
  std::vector<MadeRun> runs = {cached_step(8)};
  for (Ticks step = 0; step < 100; ++step)
    runs.push_back(cached_step(1, step < 10 ? 0 : step < 90 ? 500 : 1059));
  runs[30] = kernel_run({{"mm", 1000}, {"update_cache", 900'000}, {"custom_sdpa", 600}, {"linear", 900}});
  CHECK(prefill_runs(made(runs)) == Json::array({0}));
  const Json growth = report(Arguments{"tokens"} + made(runs))["growth"];
  CHECK(growth["change"] == close_to(0.5));
  CHECK_THAT(text_in(growth["op"]), says("custom_sdpa"));
}

TEST_CASE("a runner's line gives the tokens, and finds a prompt that was fed one at a time", "[time]") {
  const std::vector<MadeRun> runs(7, cached_step(1));
  const std::string line =
      "I 00:01 PyTorchObserver {\"prompt_tokens\":4,\"generated_tokens\":3,\"inference_start_ms\":17}\r\n";
  for (const Arguments& input : {made(runs) + Arguments{"--runner-log", scratch(line)},
                                 made(runs) + Arguments{"--runner-log", scratch(Json{{"log", line}}.dump())},
                                 Arguments{scratch(console_log(make_dump(runs), line))}}) {
    const Json rows = report(Arguments{"tokens"} + input)["rows"];
    CHECK(column(rows, "tokens") == Json{4, 3});
    CHECK(column(rows, "runs") == Json{4, 3});
  }
  CHECK_THAT(refusal(Arguments{"tokens", "--runner-log", scratch("done\n")} + made(runs)),
             says("no PyTorchObserver"));
}

TEST_CASE("a runner's log alone gives its medians, also where a rate is infinite", "[tokens]") {
  std::string log;
  for (const int prefill_ms : {0, 50, 100, 4000})
    log += fmt::format(
        R"(PyTorchObserver {{"prefill_token_per_sec":{},"prompt_tokens":100,"generated_tokens":20,)"
        R"("inference_start_ms":7,"prompt_eval_end_ms":{},"first_token_ms":{},"inference_end_ms":{}}})"
        "\n",
        prefill_ms == 0 ? "inf" : "1", 7 + prefill_ms, 8 + prefill_ms, 507 + prefill_ms);
  const Json document = report({"tokens", scratch(log)});
  CHECK(document["prompts"] == 4);
  CHECK(document["time_to_first_token"] == 76);
  CHECK(column(document["rows"], "tokens") == Json{400, 80});
  CHECK(document["rows"][0]["tokens_per_second"] == close_to(1000));
  CHECK(document["rows"][1]["tokens_per_second"] == close_to(40));
  CHECK(report({"tokens", scratch(log), "--warmup", "1"})["time_to_first_token"] == 101);
}

TEST_CASE("a selection neither merges prompts nor credits them with others' tokens", "[time]") {
  // Prompts of 100 tokens in two runs, then 30 and 7 in one.
  const MadeRun prompt = cached_step(8);
  const MadeRun step = cached_step(1);
  const std::string dump = made({prompt, prompt, step, step, prompt, step, step, prompt, step, step})[0];
  std::string log;
  for (const char* tokens : {"100", "30", "7"})
    log += "PyTorchObserver {\"prompt_tokens\":" + std::string(tokens) + ",\"generated_tokens\":2}\n";
  const auto tokens = [&](const Arguments& selection) {
    return report(Arguments{"tokens", dump, "--runner-log", scratch(log)} + selection);
  };
  const auto prefill = [&](const Arguments& selection) {
    return only(tokens(selection)["rows"], {{"phase", "prefill"}})["tokens"];
  };
  CHECK(prefill({}) == 137);
  CHECK(prefill({"--only", "prefill"}) == 137);
  CHECK(tokens({"--only", "prefill"})["prompts"] == 3);
  CHECK(prefill({"--runs", ":4"}) == 100);
  CHECK(prefill({"--runs", "4:7"}) == 30);
  CHECK(prefill({"--runs", "0::2"}).is_null());
  const std::string own = "PyTorchObserver {\"prompt_tokens\":5,\"generated_tokens\":1}\n";
  const Json replaced =
      report({"tokens", scratch(console_log(content_of(dump), own)), "--runner-log", scratch(log)});
  CHECK(only(replaced["rows"], {{"phase", "prefill"}})["tokens"] == 137);
}

TEST_CASE("gates keep prefill and decode apart by themselves", "[time]") {
  const auto chat = [](Ticks prompt) {
    return made({cached_step(prompt), cached_step(1), cached_step(1), cached_step(1)})[0];
  };
  const Arguments gate = {"diff", chat(8), chat(18), "--exact", "--fail-above", "5%"};
  CHECK(report(gate + Arguments{"--warmup", "1"}, 1)["total"]["phase"] == "prefill");
  CHECK(inspect(gate + Arguments{"--runs", "1:"}).status == 3);
  const auto status = [](const std::string& rule, const Arguments& more = {}) {
    return inspect(Arguments{"check", "--budget", scratch(R"({"rules": [)" + rule + "]}")} +
                   llama("run.etdp.gz") + more)
        .status;
  };
  CHECK(status(R"({"tokens": "decode", "min": "7100/s"})") == 0);
  CHECK(status(R"({"tokens": "decode", "min": "7200/s"})") == 1);
  CHECK(status(R"({"tokens": "prefill", "min": "1/s"})") == 3);
  CHECK(status(R"({"tokens": "prefill", "min": "42000/s"})", {"--tokens", "64"}) == 0);
}

TEST_CASE("two methods are the two phases, and have a total", "[time]") {
  const Arguments whisper = {data("programs/whisper/run.etdp.gz"), data("programs/whisper/model.pte")};
  const Json summary = report(whisper + Arguments{"--phase", "auto"})["summary"];
  CHECK(column(summary, "phase") == Json::array({"prefill", "decode"}));
  CHECK(sum(summary, "time_share") == close_to(1));
  CHECK(column(report(whisper + Arguments{"--only", "encoder"})["summary"], "method") ==
        Json::array({"encoder"}));
}

TEST_CASE("a long prompt's chunks follow from the program or from the runner's counts", "[time]") {
  const Json truth = llama_facts("chat.etdp.gz")["prefill_runs"];
  const Arguments chat = llama("chat.etdp.gz");
  const std::string line = "PyTorchObserver {\"prompt_tokens\":140,\"generated_tokens\":8}\n";
  CHECK(prefill_runs(chat + Arguments{"--tokens", "140"}) == truth);
  CHECK(prefill_runs({chat[0], "--runner-log", scratch(line + line + line)}) == truth);
  // One line for three prompts.
  const Json rows = report(Arguments{"tokens", "--runner-log", scratch(line)} + chat)["rows"];
  CHECK(only(rows, {{"phase", "prefill"}})["tokens_per_second"].is_null());
  CHECK_THAT(inspect(Arguments{"tokens", "--runner-log", scratch(line)} + chat).out,
             says("counts for 1 prompt, and the dump has 3"));
  CHECK_THAT(refusal(Arguments{"tokens", "--runner-log", scratch(line), llama("run.etdp.gz")[0]} + chat),
             says("2 dumps cannot share"));
  CHECK_THAT(refusal(Arguments{"tokens", "--tokens", "50000"} + chat), says("takes 127 in a call"));
}

}  // namespace etinspect::testing
