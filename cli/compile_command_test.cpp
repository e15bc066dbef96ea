#include <fmt/format.h>

#include "load/container/encodings.h"
#include "testing/support.h"

namespace etinspect::testing {
namespace {

Json compile_event(const char* phase, const char* name, double microseconds, const Json& args = nullptr,
                   int rank = 0) {
  return {{"name", name}, {"ph", phase}, {"ts", microseconds}, {"pid", rank}, {"tid", 0}, {"args", args}};
}

Json compiled(const std::vector<Json>& events, const Arguments& more = {}) {
  return report(Arguments{"compile", scratch(Json(events).dump()), "--unit", "us"} + more);
}

}  // namespace

TEST_CASE("a log and tlparse's array give the same spans", "[cli]") {
  const std::string log = gunzip(content_of(data("compile/torch_trace.log.gz")));
  const Json document = report({"compile", scratch(log)});
  CHECK(document["recompiles"] == 1);
  CHECK(column(where(document["rows"], {{"name", "dynamo"}}), "compile_id") == Json{"0/0", "0/1"});
  CHECK(report({"compile", data("compile/chromium_events.json")})["rows"] == document["rows"]);
  CHECK(report({"compile", scratch(replaced(log, "\n", "\r\n"))})["rows"] == document["rows"]);
  CHECK(sum(report({"compile", scratch(log), "--by", "name"})["rows"], "self") ==
        close_to(document["total"]));
  const Json cut = report({"compile", scratch(log.substr(0, log.rfind("\"ph\": \"E\"")))});
  CHECK((warns(cut, "damaged-trace") && warns(cut, "unpaired-span")));
}

TEST_CASE("a span holds the metadata of both ends, and the end wins", "[cli]") {
  const std::vector<Json> events = {compile_event("B", "a", 0, {{"x", 1}, {"y", 1}}),
                                    compile_event("B", "a", 1, {{"inner", true}}), compile_event("E", "a", 3),
                                    compile_event("E", "a", 10, {{"y", 2}, {"compile_id", "None"}})};
  const Json rows = compiled(events)["rows"];
  CHECK(rows[0]["args"] == Json{{"x", 1}, {"y", 2}, {"compile_id", "None"}});
  CHECK(rows[0]["compile_id"].is_null());
  CHECK(column(rows, "self") == Json{8, 2});
  CHECK(compiled(events, {"--by", "name"})["rows"][0]["total"] == 10);
}

TEST_CASE("parallel children take their union from the parent", "[cli]") {
  const Json rows = compiled({compile_event("B", "wait", 0), compile_event("B", "compile_file", 1),
                              compile_event("E", "compile_file", 7), compile_event("B", "compile_file", 2),
                              compile_event("E", "compile_file", 5), compile_event("B", "compile_file", 6),
                              compile_event("E", "compile_file", 9), compile_event("E", "wait", 10)})["rows"];
  CHECK(column(rows, "depth") == Json{0, 1, 1, 1});
  CHECK(rows[0]["self"] == 2);
}

TEST_CASE("ranks are paired apart, and a span that never ended is kept", "[cli]") {
  const Json document = compiled({compile_event("B", "a", 0), compile_event("B", "a", 1, nullptr, 1),
                                  compile_event("E", "a", 4), compile_event("E", "stray", 5),
                                  compile_event("i", "fx_graph_cache_hit", 9, nullptr, 1)});
  CHECK(column(document["rows"], "time") == Json{4, 8});
  CHECK(column(document["rows"], "finished") == Json{true, false});
  CHECK(column(document["rows"], "depth") == Json{0, 0});
  CHECK(document["cache"]["hit"] == 1);
  CHECK(document["total"] == 12);
  CHECK(document["elapsed"] == 9);
}

TEST_CASE("a span that begins after an abandoned one is no part of it", "[cli]") {
  const Json rows = compiled({compile_event("B", "outer", 0), compile_event("B", "abandoned", 1),
                              compile_event("E", "outer", 4), compile_event("B", "last", 9)})["rows"];
  CHECK(column(rows, "time") == Json{4, 3, 0});
  CHECK(column(rows, "depth") == Json{0, 1, 0});
}

TEST_CASE("a compile trace has pictures, and other files are refused", "[cli]") {
  const std::string trace = data("compile/chromium_events.json");
  CHECK_THAT(inspect({"compile", trace, "--format", "folded"}).out,
             says("dynamo;entire_frame_compile;compile_attempt_0;bytecode_tracing "));
  CHECK(where(Json::parse(inspect({"compile", trace, "--format", "trace"}).out)["traceEvents"], {{"ph", "X"}})
            .size() == report({"compile", trace})["rows"].size());
  CHECK_THAT(refusal({"compile", scratch("[]")}), says("no compile events"));
  CHECK_THAT(refusal({"compile", data("mlp/run.etdp")}), says("is an ETDump"));
}

}  // namespace etinspect::testing
