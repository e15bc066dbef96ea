#include "load/etdump/timings_loader.h"

#include "etdump_generated.h"
#include "load/container/dump_file.h"
#include "testing/support.h"

namespace etinspect::testing {
namespace {

std::string finished(flatbuffers::FlatBufferBuilder& builder,
                     const std::vector<flatbuffers::Offset<wire::Run>>& runs) {
  wire::FinishSizePrefixedDumpBuffer(builder, wire::CreateDumpDirect(builder, 0, &runs));
  return scratch({reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()});
}

}  // namespace

TEST_CASE("any number of threads gives the same profile", "[load]") {
  const auto flattened = [](std::size_t workers) {
    std::vector<Dump> dumps;
    for (const char* name : {"branch", "loop", "npu", "branch", "npu"}) {
      dumps.push_back(unwrap_dumps(name, Bytes::of_file(data(std::string(name) + "/run.etdp"))).front());
    }
    const Timings timings = load_timings(dumps, {}, workers);
    Json cells;
    for (const Run& run : timings.runs) {
      for (const Column& each : timings.layouts[run.layout].columns) {
        cells.push_back({run.layout, run.row, each.event, each.ticks[run.row], each.calls_in(run.row),
                         each.metadata_in(run.row).size()});
      }
    }
    return cells;
  };
  for (const std::size_t workers : {2, 3, 7}) CHECK(flattened(workers) == flattened(1));
}

TEST_CASE("a counter of 32 bits that wraps is exact", "[load]") {
  constexpr Ticks kTop = kCounterPeriod;
  const auto latency = [](const MadeRun& run) {
    return report(made({run}) + Arguments{"--tick-unit", "cycles"})["summary"][0]["p50"];
  };
  CHECK(latency({{Timed{"Method::execute", kOutside, kTop - 10, 5}}}) == 15);
  // Two calls of three quarters of a period each.
  CHECK(latency({{Timed{"OPERATOR_CALL", 0, 10, 10 + kTop / 4 * 3},
                  Timed{"OPERATOR_CALL", 1, 10 + kTop / 4 * 3, 10 + kTop / 2},
                  Timed{"Method::execute", kOutside, 0, 20 + kTop / 2}}}) == 20 + kTop / 2 * 3);
  CHECK(warns(report(made({{{Timed{"Method::execute", kOutside, 2 * kTop, kTop}}}})), "backward-clock"));
}

TEST_CASE("a dump from release 0.1 is named", "[load]") {
  flatbuffers::FlatBufferBuilder builder;
  const auto events = builder.CreateVector(
      std::vector{wire::CreateEvent(builder, wire::CreateTimedEventDirect(builder, "Method::execute"))});
  const auto run = wire::CreateRun(builder, builder.CreateString("Execute"), -1, events.o);
  CHECK_THAT(refusal({finished(builder, {run})}), says("ExecuTorch 0.1"));
}

TEST_CASE("a small dump cannot ask for much work by repeating itself", "[load]") {
  flatbuffers::FlatBufferBuilder builder;
  const bool long_name = GENERATE(false, true);
  const auto event = wire::CreateEvent(
      builder, wire::CreateTimedEventDirect(builder, std::string(long_name ? 200'000 : 1, 'a').c_str()));
  const std::vector events(10'000, event);
  const std::vector runs(long_name ? 1 : 10'000,
                         wire::CreateRunDirect(builder, "Execute", -1, nullptr, &events));
  CHECK_THAT(refusal({finished(builder, runs)}), says("beyond the limit"));
}

TEST_CASE("a dump without operator events names the build flag", "[load]") {
  CHECK_THAT(refusal(made({})), says("EXECUTORCH_ENABLE_EVENT_TRACER"));
  const Result method_only = inspect(made({{{Timed{"Method::execute", kOutside, 1, 9}}}}));
  CHECK(method_only.status == 0);
  CHECK_THAT(method_only.err, says("EXECUTORCH_ENABLE_EVENT_TRACER"));
}

TEST_CASE("more than a million tables load", "[load]") {
  MadeRun run;
  run.events.assign(510'000, Timed{"JF_CALL", 0, 1, 2});
  CHECK(report(made({run}))["rows"][0]["calls"] == 510'000);
}

TEST_CASE("an event that was logged without a name is no damage", "[load]") {
  const Json document =
      report(made({delegate_run({Timed{"-1", 0, 2000, 3000, "", Naming::kDelegateNumber}})}));
  CHECK(!warns(document, "lost-runs"));
}

}  // namespace etinspect::testing
