#include "load/recording/recording_file.h"

#include "base/error.h"
#include "base/json.h"
#include "base/limits.h"
#include "load/container/encodings.h"
#include "load/recording/json_values.h"

namespace etinspect {
namespace {

constexpr std::uint64_t kRecordingSchema = 1;

RecordedCall recorded_call(const Json& listed) {
  if (!listed.is_object()) fail(R"(must be an object, such as {{"method": "forward"}})");
  RecordedCall call;
  call.method = optional_text(listed, "method").value_or("");
  if (call.method.empty()) fail("has no 'method'");
  call.phase = optional_text(listed, "phase");
  call.tokens = optional_number(listed, "tokens", 0);
  call.count = optional_number(listed, "count", 1).value_or(1);
  call.shapes = optional_shapes(listed);
  return call;
}

std::vector<Request> recorded_requests(const Json& listed) {
  constexpr std::string_view kWanted =
      R"(a list of requests, each a list of calls, such as [[{"method": "forward"}]])";
  std::vector<Request> requests;
  if (!listed.is_null() && !listed.is_array()) refuse_value("requests", listed, kWanted);
  for (const Json& calls : listed) {
    if (!calls.is_array()) refuse_value("requests", listed, kWanted);
    if (calls.empty()) fail("request {} has no call", requests.size() + 1);
    Request& request = requests.emplace_back();
    for (const Json& call : calls) {
      request.push_back(within(fmt::format("call {} of request {}", request.size() + 1, requests.size()),
                               [&] { return recorded_call(call); }));
    }
  }
  return requests;
}

std::vector<std::size_t> recorded_chunks(const Json& listed) {
  std::vector<std::size_t> chunks;
  if (!listed.is_null() && !listed.is_array()) refuse_value("prompt_chunks", listed, "a list of numbers");
  for (const Json& tokens : listed) chunks.push_back(whole_number("prompt_chunks", tokens, 1, kLargestCount));
  return chunks;
}

std::optional<Recording> recording_in(const Json& document) {
  if (!document.is_object()) fail(R"(must hold an object, such as {{"schema": 1}})");
  const std::optional<std::uint64_t> schema = optional_number(document, "schema", 1);
  if (schema > kRecordingSchema)
    fail("has schema {}, which is newer than this inspect reads ({}); upgrade it", *schema, kRecordingSchema);
  if (!schema) {
    if (document.contains("requests") || document.contains("pair"))
      fail(R"(has no 'schema'; add "schema": 1)");
    // Early versions of `etinspect-record` wrote no schema, but always wrote these keys. A file with none of
    // them is another tool's.
    if (!document.contains("threads") && !document.contains("executorch") &&
        !document.contains("prompt_chunks"))
      return std::nullopt;
  }
  Recording recording;
  recording.conditions = conditions_in(document);
  recording.program_digest = optional_text(document, "program_sha256");
  recording.sweep = optional_sweep(document);
  recording.pair = optional_text(document, "pair");
  recording.requests = recorded_requests(member(document, "requests"));
  if (!schema) recording.prompt_chunks = recorded_chunks(member(document, "prompt_chunks"));
  const Json& memory = member(document, "memory");
  recording.memory.heap_bytes = optional_number(memory, "heap_bytes", 0, limits::kPlannedBytes);
  recording.memory.peak_rss_bytes = optional_number(memory, "peak_rss_bytes", 0, limits::kPlannedBytes);
  return recording;
}

}  // namespace

std::optional<Recording> read_recording(const std::string& name, const Bytes& file) {
  std::optional<Recording> recording =
      within(name, [&] { return recording_in(parse_json(decode_typed_text(file).view())); });
  if (recording) recording->name = name;
  return recording;
}

}  // namespace etinspect
