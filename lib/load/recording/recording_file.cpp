#include "load/recording/recording_file.h"

#include "base/error.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "load/container/encodings.h"

namespace etinspect {
namespace {

constexpr std::uint64_t kRecordingSchema = 1;
/// No dump has room for more runs, and products of two such numbers cannot overflow.
constexpr std::uint64_t kLargestCount = limits::kDumpBytes;

[[noreturn]] void refuse_value(std::string_view key, const Json& value, std::string_view wanted) {
  constexpr std::size_t kMostShown = 40;
  const std::string shown = json_text(value);
  fail("'{}' must be {}, not {}", key, wanted,
       shown.size() <= kMostShown ? shown : fmt::format("a long {}", value.type_name()));
}

std::uint64_t whole_number(std::string_view key, const Json& value, std::uint64_t least, std::uint64_t most) {
  // Writers whose numbers are all doubles print 4 as 4.0.
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number < static_cast<double>(least) || number != std::floor(number))
    refuse_value(key, value, fmt::format("a whole number of {} or more", least));
  if (number > static_cast<double>(most)) refuse_value(key, value, fmt::format("at most {}", most));
  return static_cast<std::uint64_t>(number);
}

std::optional<std::uint64_t> optional_number(const Json& object, std::string_view key, std::uint64_t least,
                                             std::uint64_t most = kLargestCount) {
  const Json& value = member(object, key);
  if (value.is_null()) return std::nullopt;
  return whole_number(key, value, least, most);
}

std::optional<std::string> optional_text(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  if (value.is_null()) return std::nullopt;
  if (!value.is_string()) refuse_value(key, value, "a string");
  std::string text = value.get<std::string>();
  if (text.empty()) return std::nullopt;
  return text;
}

InputShapes input_shapes(const Json& listed) {
  constexpr std::string_view kWanted = "a list with each input's shape, such as [[1, 3, 224, 224]]";
  if (!listed.is_array()) refuse_value("shapes", listed, kWanted);
  InputShapes shapes;
  for (const Json& sizes : listed) {
    auto& shape = shapes.emplace_back();
    if (sizes.is_null()) continue;
    if (!sizes.is_array() || sizes.size() > limits::kTensorRank) refuse_value("shapes", listed, kWanted);
    shape.emplace();
    for (const Json& size : sizes)
      shape->push_back(static_cast<std::int64_t>(whole_number("shapes", size, 0, kLargestCount)));
  }
  return shapes;
}

RecordedCall recorded_call(const Json& listed) {
  if (!listed.is_object()) fail(R"(must be an object, such as {{"method": "forward"}})");
  RecordedCall call;
  call.method = optional_text(listed, "method").value_or("");
  if (call.method.empty()) fail("has no 'method'");
  call.phase = optional_text(listed, "phase");
  call.tokens = optional_number(listed, "tokens", 0);
  call.count = optional_number(listed, "count", 1).value_or(1);
  if (const Json& shapes = member(listed, "shapes"); !shapes.is_null()) call.shapes = input_shapes(shapes);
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
    // The first recorder wrote no schema, and always wrote these keys.
    if (!document.contains("threads") && !document.contains("executorch") &&
        !document.contains("prompt_chunks"))
      return std::nullopt;
  }
  Recording recording;
  recording.conditions.executorch = optional_text(document, "executorch");
  recording.conditions.machine = optional_text(document, "machine");
  recording.conditions.threads = optional_number(document, "threads", 1);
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
