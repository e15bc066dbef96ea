// Each way in which data can be missing, dropped, pooled or misread before a gate.
#include "testing/support.h"

namespace etinspect::testing {
namespace {

MadeRun encoder_run(Ticks ticks = 9000) { return kernel_run({{"conv", ticks}, {"gelu", 50}}); }
MadeRun decoder_run() { return kernel_run({{"mm", 100}}); }
std::string dump_of(const std::vector<MadeRun>& runs) { return scratch(make_dump(runs)); }
std::string copy_of(const std::string& path) { return scratch(content_of(path)); }

const Arguments kLabels = {"--method", "encoder=:1", "--method", "decoder=1:"};

Arguments exact_gate(const std::string& base, const std::string& changed) {
  return {"diff", base, changed, "--exact", "--fail-above", "5%"};
}

Arguments roomy_budget(const std::string& rule = R"({"latency": "p50", "max": "9s"})") {
  return {"check", "--budget", scratch(R"({"rules": [)" + rule + "]}")};
}

/// Neither gate passes on `dump`, and both say why.
void check_undecided(const std::string& dump, const Arguments& options, const std::string& why) {
  for (const Arguments& gate : {exact_gate(copy_of(dump), dump), roomy_budget() + Arguments{dump}}) {
    const std::string junit = scratch("");
    const Result result = inspect(gate + options + Arguments{"--junit", junit});
    INFO(result.out << result.err);
    CHECK(result.status == 3);
    CHECK_THAT(result.out, says(why));
    CHECK_THAT(content_of(junit), says("<error"));
  }
}

}  // namespace

TEST_CASE("warm-up keeps a method's only run, and never hides a failed one", "[gate]") {
  const auto clip = [](Ticks encoder) {
    return dump_of({encoder_run(encoder), decoder_run(), decoder_run(), decoder_run()});
  };
  const Arguments warm = {"--warmup", "1"};
  CHECK(inspect(exact_gate(clip(9000), clip(25'000)) + kLabels + warm).status == 1);
  CHECK(column(report(Arguments{"runs", clip(9000)} + warm)["rows"], "run") == Json{0, 2, 3});
  CHECK(column(report(Arguments{"runs"} + linked("unlike_methods") + warm)["rows"], "run")[0] == 2);
  MadeRun failed = decoder_run();
  failed.events.pop_back();
  CHECK(inspect(roomy_budget() + Arguments{dump_of({failed, decoder_run(), decoder_run()})} + warm).status ==
        1);
}

TEST_CASE("a method that the selection removed leaves a gate undecided, unless it was chosen", "[gate]") {
  const std::string dump = dump_of({encoder_run(), decoder_run(), decoder_run()});
  check_undecided(dump, {"--runs", "1:"}, "leaves no run of the method of run 0");
  check_undecided(dump, kLabels + Arguments{"--runs", "1:"}, "leaves no run of encoder");
  CHECK(inspect(exact_gate(copy_of(dump), dump) + kLabels + Arguments{"--only", "decoder"}).status == 0);
  CHECK(inspect(roomy_budget(R"({"latency": "p50", "max": "9s", "method": "decoder"})") +
                Arguments{dump, "--runs", "1:"} + kLabels)
            .status == 0);
  CHECK_THAT(refusal(Arguments{dump, "--only", "dekoder"} + kLabels), says("decoder, encoder"));
}

TEST_CASE("pooled methods leave a gate undecided", "[gate]") {
  check_undecided(dump_of({encoder_run(), decoder_run(), decoder_run()}), {}, "several methods");
  const Arguments record = {"--etrecord", data("two_methods/model.etrecord")};
  check_undecided(data("two_methods/run.etdp"), record, "cannot be told apart");
  CHECK(inspect(roomy_budget() + linked("two_methods") +
                Arguments{"--method", "prefill=0::2", "--method", "decode=1::2"})
            .status == 0);
}

TEST_CASE("a method on one side only leaves a diff undecided", "[gate]") {
  const std::string both = dump_of({encoder_run(), decoder_run()});
  CHECK(inspect(exact_gate(both, dump_of({encoder_run()})) + kLabels).status == 3);
  CHECK(inspect(exact_gate(dump_of({encoder_run()}), both) + kLabels).status == 3);
  CHECK(inspect(exact_gate(both, dump_of({encoder_run()}))).status != 0);
}

TEST_CASE("a cut log leaves a gate undecided", "[gate]") {
  const std::string counter = "ethosu_pmu_cycle_cntr : 3000\n";
  const std::string log = console_log(make_dump({decoder_run()}), counter);
  check_undecided(scratch(std::string(before(log, "python3"))), {}, "what a tick is");
  check_undecided(scratch(log + counter + "HardFault\n"), {"--frequency", "1GHz"}, "ends before its dump");
  const Arguments by_counter = {"--counter", "ethosu_pmu_cycle_cntr"};
  CHECK(inspect(exact_gate(scratch(log), scratch(log)) + by_counter).status == 0);
  CHECK(inspect(exact_gate(scratch(log), scratch(log + counter)) + by_counter).status == 3);
  const std::string slower_session =
      console_log(make_dump({decoder_run()}), "ethosu_pmu_cycle_cntr : 9000\n");
  CHECK(inspect(exact_gate(scratch(log), scratch(log + log + slower_session)) + by_counter).status == 3);
}

TEST_CASE("time that was not recorded leaves a gate undecided", "[gate]") {
  const std::string good = dump_of({decoder_run()});
  const std::string only_load = dump_of({{{Timed{"Program::load_method", kOutside, 1, 50}}, "Default"}});
  CHECK(inspect(roomy_budget() + Arguments{good, only_load}).status == 3);
  CHECK(inspect({"diff", "--exact", "--fail-above", "5%", "--base", copy_of(good), "--new", good, only_load})
            .status == 3);
  CHECK(inspect(exact_gate(good, only_load)).status == 2);
  constexpr Ticks kLate = Ticks{1} << 40;
  check_undecided(dump_of({decoder_run(),
                           {{Timed{"native_call_mm.out", 0, kLate, kLate + 9},
                             Timed{"OPERATOR_CALL", 0, kLate, kLate + 9},
                             Timed{"Method::execute", kOutside, kLate, kLate - 5}}}}),
                  {}, "end before they start");
  const std::string unprofiled = dump_of({{{Timed{"Method::execute", kOutside, 1, 100}}}});
  CHECK_THAT(inspect(exact_gate(good, unprofiled)).out, says("only the base profiled"));
  CHECK(
      inspect(exact_gate(data("cnn/debug.etdp"), data("cnn/run.etdp")) + Arguments{"--allow", "1s"}).status ==
      3);
}

TEST_CASE("a rule about a module that never ran is undecided", "[gate]") {
  const std::string rule = R"({"module": "a", "max": "9s"})";
  const Arguments both =
      made({decoder_run()},
           make_record({{"aten.mm.default", "b"}, {"aten.view_copy.default", "a"}}, R"({"0":1})"));
  CHECK_THAT(text_in(report(roomy_budget(rule) + both, 3)["rows"][0]["reason"]), says("ran in none"));
  CHECK(inspect(roomy_budget(R"({"module": "a", "max": "0%"})") + both).status == 0);
}

TEST_CASE("a gate needs two recordings", "[gate]") {
  const std::string dump = data("cnn/run.etdp");
  CHECK_THAT(refusal(exact_gate(dump, data("cnn/../cnn/run.etdp"))), says("for both builds"));
  CHECK_THAT(refusal({"diff", dump, copy_of(dump), "--fail-above", "5%"}), says("is a copy of"));
  CHECK_THAT(
      refusal({"diff", "--fail-above", "5%", "--base", dump, data("cnn/repeats/01.etdp"), "--new", dump}),
      says("for both builds"));
  CHECK(inspect(exact_gate(dump, dump) + Arguments{"--base-runs", "1:5", "--new-runs", "5:", "--allow", "1s"})
            .status == 0);
  CHECK(inspect({"diff", dump, dump}).status == 0);
}

TEST_CASE("an allowance alone is a gate", "[gate]") {
  CHECK(inspect({"diff", dump_of({encoder_run(9000)}), dump_of({encoder_run(25'000)}), "--exact", "--allow",
                 "1us"})
            .status == 1);
}

TEST_CASE("a session that crashes anywhere in a log leaves a gate undecided", "[gate]") {
  const std::string start =
      "I [executorch:arm_executor_runner.cpp:1300 main()] Starting running 10 inferences...\n";
  const std::string dump = make_dump({decoder_run()});
  const std::string session = console_log(dump, start);
  const std::string marked = "--BEGIN--\n" + encode_base64(dump) + "\n--END--\n";
  const std::string fatal = "F [executorch:arm_executor_runner.cpp:600 runner_init()] Loading failed\n";
  const Arguments clock = {"--tick-unit", "ns"};
  for (const std::string& log : {session + start, start + session, session + fatal, marked + "--BEGIN--\n"})
    check_undecided(scratch(log), clock, "ends before its dump");
  for (const std::string& log : {session + session, marked + marked + "boot\n"})
    CHECK(inspect(roomy_budget() + clock + Arguments{scratch(log)}).status == 0);
}

TEST_CASE("a counter that other output cut short is no smaller counter", "[gate]") {
  const auto gate = [](const std::string& counters) {
    return roomy_budget(R"({"counter": "ethosu_pmu_cycle_cntr", "max": "1000 cycles"})") +
           Arguments{scratch(console_log(make_dump({decoder_run()}), "ethosu_pmu_cycle_cntr : " + counters))};
  };
  const std::string event = "ethosu_pmu_cntr0 : 1230 (123.00 per inference)\n";
  CHECK(inspect(gate("60000 (6000.00 per inference)\n" + event)).status == 1);
  for (const std::string& cut :
       {"6\n0000 (6000.00 per inference)\n" + event, std::string("60[wdt] fed\n000\n")})
    CHECK_THAT(refusal(gate(cut)), says("its line is cut"));
}

TEST_CASE("copies of a dump are not several processes", "[gate]") {
  const std::string base = data("cnn/repeats/01.etdp");
  const std::string changed = data("cnn_slower/repeats/01.etdp");
  CHECK(warns(report({"diff", "--fail-above", "5%", "--base", base, copy_of(base), base, base, "--new",
                      changed, changed, changed, changed},
                     3),
              "few-dumps"));
  CHECK(report({"check", base, "--write-budget", scratch("")})["notes"][0]["code"] == "few-processes");
}

}  // namespace etinspect::testing
