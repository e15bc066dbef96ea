#include <fmt/format.h>

#include <filesystem>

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
  CHECK_THAT(text_in(only(document["rows"], {{"name", "dynamo"}, {"compile_id", "0/1"}})["recompile_reason"]),
             says("tensor 'tokens' size mismatch at index 1"));
  Json without_reasons = document["rows"];
  for (Json& row : without_reasons) row["recompile_reason"] = nullptr;
  CHECK(report({"compile", data("compile/chromium_events.json")})["rows"] == without_reasons);
  CHECK(report({"compile",
                scratch("$ cat events.json\n" + content_of(data("compile/chromium_events.json")))})["rows"] ==
        without_reasons);
  CHECK(report({"compile", scratch(replaced(log, "\t", "    "))})["rows"] == document["rows"]);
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

TEST_CASE("compiles are counted without ids, and when ids start again", "[cli]") {
  const auto count = [](const char* outer, const char* inner, const Json& args) {
    std::vector<Json> events;
    for (const double start : {0, 10, 20}) {
      events.insert(events.end(),
                    {compile_event("B", outer, start), compile_event("B", inner, start + 1, args),
                     compile_event("E", inner, start + 2), compile_event("E", outer, start + 3)});
    }
    events.insert(events.end(),
                  {compile_event("B", "backward", 40, args), compile_event("E", "backward", 41)});
    return compiled(events)["compiles"];
  };
  CHECK(count("_compile.compile_inner", "entire_frame_compile", nullptr) == 3);
  CHECK(count("dynamo", "entire_frame_compile", {{"compile_id", "0/0"}}) == 3);
  CHECK(count("fullgraph_capture", "compile_attempt_0", {{"compile_id", "0/0"}}) == 3);
}

TEST_CASE("a graph gets one answer from the caches, and the costliest recompile comes first", "[cli]") {
  const std::vector<std::vector<const char*>> answers = {{"autograd_cache_miss", "fx_graph_cache_miss"},
                                                         {"autograd_cache_bypass", "fx_graph_cache_hit"},
                                                         {"autograd_cache_hit"},
                                                         {"autograd_cache_hit", "fx_graph_cache_hit"},
                                                         {},
                                                         {},
                                                         {},
                                                         {}};
  std::vector<Json> events;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    const auto start = static_cast<double>(100 * i);
    events.push_back(compile_event("B", "dynamo", start, {{"compile_id", fmt::format("0/{}", i)}}));
    for (const char* answer : answers[i]) events.push_back(compile_event("i", answer, start + 1));
    events.push_back(compile_event("E", "dynamo", start * 1.01 + 2));
  }
  const Json document = compiled(events);
  CHECK(document["cache"] == Json{{"hit", 3}, {"miss", 1}, {"bypass", 0}});
  CHECK(document["caches"]["autograd"] == Json{{"hit", 2}, {"miss", 1}, {"bypass", 1}});
  const std::string table = inspect({"compile", scratch(Json(events).dump())}).out;
  CHECK(table.find("recompile 0/7") < table.find("recompile 0/6"));
  CHECK_THAT(table, says("and 2 that took less"));
}

TEST_CASE("a TORCH_TRACE folder is read, with its workers' empty logs", "[cli]") {
  const std::string folder = scratch("") + ".trace";
  std::filesystem::create_directory(folder);
  CHECK_THAT(refusal({"compile", folder}), says("holds no TORCH_TRACE log"));
  std::filesystem::copy(scratch(""), folder + "/dedicated_log_torch_trace_a.log");
  CHECK_THAT(refusal({"compile", folder}), says("no compile events"));
  std::filesystem::copy(data("compile/torch_trace.log.gz"), folder + "/dedicated_log_torch_trace_b.log");
  std::filesystem::copy(data("compile/chromium_events.json"), folder);
  CHECK(report({"compile", folder}) == report({"compile", data("compile/torch_trace.log.gz")}));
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
