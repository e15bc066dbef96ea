#include "load/recording/recording_file.h"

#include "testing/support.h"

namespace etinspect::testing {
namespace {

std::optional<Recording> recording_from(const std::string& text) {
  return read_recording("runs/recording.json", Bytes(text));
}

std::string with_one_call(const std::string& call) {
  return R"({"schema": 1, "requests": [[)" + call + "]]}";
}

}  // namespace

TEST_CASE("a recording gives its conditions, its pair, its requests and its memory", "[recording]") {
  const Recording recording = recording_from(R"({
    "schema": 1, "executorch": "1.6.0", "machine": "Linux", "threads": 4.0, "pair": "5f0c2a", "battery": [80],
    "memory": {"heap_bytes": 5000000000, "peak_rss_bytes": null},
    "requests": [[{"method": "encoder", "phase": "encode", "shapes": [[1, 3], null, []]},
                  {"method": "decoder", "tokens": 1, "count": 32}], [{"method": "other"}]]})")
                                  .value();
  CHECK(recording.conditions == Conditions{"1.6.0", "Linux", 4});
  CHECK(recording.pair == "5f0c2a");
  CHECK(recording.memory.heap_bytes == 5'000'000'000U);
  CHECK_FALSE(recording.memory.peak_rss_bytes);
  REQUIRE(recording.requests.size() == 2);
  const Request& first = recording.requests.front();
  REQUIRE(first.size() == 2);
  CHECK(first[0].phase == "encode");
  CHECK(first[0].count == 1);
  CHECK(shapes_text(first[0].shapes.value()) == "1×3, -, scalar");
  CHECK(first[1].tokens == 1U);
  CHECK(first[1].count == 32);
}

TEST_CASE("a recording needs only its schema, however it was saved", "[recording]") {
  CHECK(recording_from("\xEF\xBB\xBF{\r\n\"schema\": 1}\r\n").value().requests.empty());
}

TEST_CASE("a recording without a schema is the first recorder's, or another tool's", "[recording]") {
  const Recording older =
      recording_from(R"({"threads": 2, "inputs": null, "prompt_chunks": [128, 2]})").value();
  CHECK(older.conditions.threads == 2U);
  CHECK(older.prompt_chunks == std::vector<std::size_t>{128, 2});
  CHECK_FALSE(recording_from(R"({"title": "Interview"})"));
}

TEST_CASE("a bad recording is refused with the file and the key", "[recording]") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"({"schema": 2})", "newer"},
      {R"({"schema": "1"})", "'schema'"},
      {R"({"requests": []})", "no 'schema'"},
      {R"({"schema": 1, "thr)", "bad JSON"},
      {"", "bad JSON"},
      {"[]", "an object"},
      {R"({"schema": 1, "threads": 0})", "'threads'"},
      {R"({"schema": 1, "requests": [{"method": "forward"}]})", "each a list of calls"},
      {with_one_call(""), "request 1 has no call"},
      {with_one_call("{}"), "call 1 of request 1: has no 'method'"},
      {with_one_call(R"({"method": "m", "count": 0})"), "'count'"},
      {with_one_call(R"({"method": "m", "count": 1.5})"), "'count'"},
      {with_one_call(R"({"method": "m", "count": 4611686018427387904})"), "at most"},
      {with_one_call(R"({"method": "m", "tokens": "one"})"), "'tokens'"},
      {with_one_call(R"({"method": "m", "shapes": [1, 3]})"), "'shapes'"}};
  for (const auto& [text, cause] : cases) {
    const std::string content = text;
    CHECK_THROWS_WITH(recording_from(content), says("runs/recording.json: ") && says(cause));
  }
}

}  // namespace etinspect::testing
