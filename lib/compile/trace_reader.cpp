// In a log, a record is a header line that ends in a JSON envelope, then a payload on lines that start
// with a tab. tlparse's file is an array of the payloads of the `chromium_event` records.
#include "compile/trace_reader.h"

#include <filesystem>

#include "base/diagnostic_kinds.h"
#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"
#include "load/container/encodings.h"
#include "load/container/file_kind.h"

namespace etinspect {
namespace {

std::int64_t integer_in(const Json& value) {
  return value.is_number_integer() ? value.get<std::int64_t>() : 0;
}

/// "2/1" for the second compile of frame 2. Under compiled autograd its id comes first, as in "!0/2/1".
std::optional<std::string> compile_id_in(const Json& envelope) {
  std::vector<std::string> parts;
  if (const Json& id = member(envelope, "compiled_autograd_id"); id.is_number())
    parts.push_back("!" + json_text(id));
  for (const char* key : {"frame_id", "frame_compile_id"}) {
    if (member(envelope, key).is_number()) parts.push_back(json_text(member(envelope, key)));
  }
  return parts.empty() ? std::nullopt : std::optional(join(parts, "/"));
}

/// Returns false if `payload` is not a valid event. Events other than begin, end and instant are skipped.
bool add_event(const Json& payload, const Json& envelope, CompileTrace& trace) {
  // In microseconds. It is beyond any real date, and still fits 64 bits in nanoseconds.
  constexpr double kLatest = 4e15;
  const std::string phase = text_in(member(payload, "ph"));
  if (!phase.empty() && phase != "B" && phase != "E" && phase != "i") return true;
  const double time = number_in(member(payload, "ts"));
  if (phase.empty() || !member(payload, "name").is_string() || !(std::abs(time) < kLatest)) return false;
  using Phase = CompileEvent::Phase;
  const Json& rank = member(envelope, "rank").is_number() ? member(envelope, "rank") : member(payload, "pid");
  trace.events.push_back({phase == "B"   ? Phase::kBegin
                          : phase == "E" ? Phase::kEnd
                                         : Phase::kInstant,
                          text_in(member(payload, "name")), time, integer_in(rank),
                          integer_in(member(payload, "tid")), compile_id_in(envelope)});
  if (member(payload, "args").is_object()) trace.events.back().args = member(payload, "args");
  return true;
}

/// The payload is one reason as plain text, or a JSON list with one for each earlier compile, latest first.
void add_reason(const std::string& payload, const Json& envelope, CompileTrace& trace) {
  const std::optional<Json> listed = try_parse_json(payload);
  const bool is_list = listed && listed->is_array();
  const std::optional<std::string> id = compile_id_in(envelope);
  if (!id || (is_list && listed->empty())) return;
  trace.reasons.push_back(
      {integer_in(member(envelope, "rank")), *id, is_list ? text_in(listed->front()) : payload});
}

/// An editor may have turned the tab into spaces.
bool is_payload(std::string_view line) { return line.starts_with('\t') || line.starts_with(' '); }

/// Returns how many records could not be read.
std::size_t read_log(std::string_view text, CompileTrace& trace) {
  std::vector<std::string_view> lines = split_lines(text);
  std::erase(lines, "");
  std::size_t damaged = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::size_t start = lines[i].starts_with('\t') ? std::string_view::npos : lines[i].find("] {");
    if (start == std::string_view::npos) continue;
    const bool names_event = contains(lines[i], "\"chromium_event\"");
    if (!names_event && !contains(lines[i], "\"recompile_reasons\"")) continue;
    const std::optional<Json> envelope = try_parse_json(lines[i].substr(start + 2));
    std::string payload;
    while (i + 1 < lines.size() && is_payload(lines[i + 1])) payload.append(trim(lines[++i])).append("\n");
    if (envelope && member(member(*envelope, "artifact"), "name") == "recompile_reasons") {
      add_reason(payload, *envelope, trace);
    } else if (names_event && (!envelope || envelope->contains("chromium_event"))) {
      const std::optional<Json> event = try_parse_json(payload);
      if (!envelope || !event || !add_event(*event, *envelope, trace)) ++damaged;
    }
  }
  return damaged;
}

/// Parses the array's items one at a time, so that a file that was cut off loses only its last item.
std::size_t read_array(std::string_view text, CompileTrace& trace) {
  std::size_t damaged = 0;
  std::size_t depth = 0;
  std::size_t start = 0;
  for (std::size_t at = text.find('[') + 1; at < text.size();) {
    const char c = text[at];
    if (c == ']' && depth == 0) return damaged;
    if ((c == '{' || c == '[') && depth++ == 0) start = at;
    at = c == '"' ? skip_json_string(text, at) : at + 1;
    if ((c == '}' || c == ']') && depth > 0 && --depth == 0) {
      const std::optional<Json> event = try_parse_json(text.substr(start, at - start));
      if (!event || !add_event(*event, nullptr, trace)) ++damaged;
    }
  }
  return damaged + 1;
}

}  // namespace

CompileTrace read_compile_trace(const std::string& name, const Bytes& file, bool may_be_empty) {
  return within(name, [&] {
    const Bytes decoded = decode_text(gunzip_if_gzipped(file));
    std::string_view text = trim(decoded.view());
    const bool is_wrapped = text.starts_with('{') && contains(text, "\"traceEvents\"");
    if (is_wrapped) text.remove_prefix(text.find("\"traceEvents\""));
    // A shell's prompt or a comment may stand above the array.
    if (!is_wrapped && !text.starts_with('[') && !contains(text, "] {\"") && contains(text, "\n["))
      text.remove_prefix(text.find("\n[") + 1);
    const bool is_array =
        is_wrapped || (text.starts_with('[') && text.substr(1, 1).find_first_of("{] \t\r\n") == 0);
    if (!is_array && !(may_be_empty && text.empty()) && !contains(text, "] {\""))
      refuse_kind(decoded.view(), "a TORCH_TRACE log or a chromium_events.json");
    CompileTrace trace{name};
    const std::size_t damaged = is_array ? read_array(text, trace) : read_log(text, trace);
    if (trace.events.empty() && !may_be_empty) {
      fail("holds no compile events{}",
           damaged > 0 ? " that can be read"
                       : "; torch.compile writes them, but non-strict torch.export does not");
    }
    if (damaged > 0)
      trace.diagnostics.add(coded("damaged-trace"), fmt::format("{}: left out {}, cut off or damaged", name,
                                                                counted(damaged, "record")));
    return trace;
  });
}

std::vector<std::string> traces_in_folder(const std::string& folder) {
  const std::vector<std::string> paths = files_in(folder);
  // tlparse's folder has the events twice, as JSON and in a copy of the log, so only one kind of file is
  // read.
  for (const char* kind : {"dedicated_log_torch_", "chromium_events.json", ".log"}) {
    std::vector<std::string> found = filtered(
        paths, [&](const std::filesystem::path& path) { return contains(path.filename().string(), kind); });
    if (!found.empty()) return found;
  }
  fail("{}: holds no TORCH_TRACE log and no chromium_events.json", folder);
}

}  // namespace etinspect
