// A dump starts with its length (less these four bytes), the root's offset and "ED00".
#include "load/container/dump_file.h"

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "base/error.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "base/text.h"
#include "load/container/encodings.h"
#include "load/container/file_kind.h"
#include "load/log/console_log.h"

namespace etinspect {
namespace {

constexpr std::size_t kPrefix = 4;

/// Fails if `bytes` are a dump that was copied in text mode. Such a copy puts a CR before every LF, in the
/// size prefix too.
void check_not_text_mode(std::string_view bytes) {
  std::string start(bytes.substr(0, 24));
  for (std::size_t at = 0; (at = start.find("\r\n", at)) != std::string::npos; ++at) start.erase(at, 1);
  if (!is_prefixed_dump(start) && !is_bare_dump(start)) return;
  const std::size_t added = count_only_crlf(bytes);
  // A sound dump can hold a CRLF by chance. It is damage if the CRs account for the file's excess size, or if
  // there are several and no lone LF.
  constexpr std::size_t kLeastTellingCrlfs = 4;
  if (added >= kLeastTellingCrlfs ||
      (added > 0 && is_prefixed_dump(start) && bytes.size() - added == declared_size(start)))
    fail_text_mode_copy(added);
}

/// Whether a dump went through a tool that re-encodes text, such as PowerShell's `>`.
bool is_reencoded_dump(const Bytes& bytes) {
  const Bytes start = decode_text(bytes.slice(0, 128));
  return contains(start.view().substr(0, 64), "ED00") && !is_text(start.view());
}

/// The offset of a dump that ends exactly where `bytes` end. The runtime fills a static buffer from its end,
/// so a memory image of that buffer has the dump at its tail.
std::optional<std::size_t> find_at_tail(std::string_view bytes) {
  for (std::size_t at = 8; (at = bytes.find("ED00", at)) != std::string_view::npos; ++at) {
    if (declared_size(bytes.substr(at - 8)) == bytes.size() - (at - 8)) return at - 8;
  }
  return std::nullopt;
}

/// What a file of nothing but base64 decodes to, if that is a dump or gzip.
std::optional<std::string> decode_whole_file(const Bytes& file) {
  const auto is_wanted = [](const std::optional<std::string>& decoded) {
    return decoded && (kind_of(*decoded) == FileKind::kDump || is_gzip(*decoded));
  };
  constexpr std::size_t kStart = 1024;
  if (!is_wanted(decode_base64(decode_text(file.slice(0, kStart)).view().substr(0, kStart / 8), true)))
    return std::nullopt;
  const Bytes text = decode_text(file);
  // In a file that has a `+` or a `/`, a dash belongs to a marker and is no digit.
  const bool is_url_safe = !contains(text.view(), "+") && !contains(text.view(), "/");
  return decode_base64(text.view(), is_url_safe);
}

/// Peels the encodings off a file. A damaged dump is an error, and a file without one leaves `dumps` empty.
struct Unwrapper {
  std::vector<Dump> dumps;
  /// What the innermost layer is, if it holds no dump.
  Bytes other;
  ConsoleLog log;

  void unwrap(const Bytes& bytes, int depth) {
    if (depth > limits::kWrappers) fail("encoded more than {} times over, the limit", limits::kWrappers);
    const std::string_view view = bytes.view();
    if (!is_prefixed_dump(view) || declared_size(view) != view.size()) check_not_text_mode(view);
    if (is_prefixed_dump(view)) return split_prefixed(bytes, depth);
    if (is_bare_dump(view)) return dumps.push_back({.bytes = bytes});
    if (is_gzip(view)) return unwrap(Bytes(gunzip(view)), depth + 1);
    other = bytes;
    if (const FileKind kind = kind_of(view); kind != FileKind::kOther && kind != FileKind::kJson) return;
    if (auto decoded = decode_whole_file(bytes)) return unwrap(Bytes(std::move(*decoded)), depth + 1);
    log = read_console_log(bytes);
    for (const Dump& printed : log.dumps) unwrap_printed(printed, depth);
    if (!log.dumps.empty()) return;
    if (const auto start = find_at_tail(view)) return split_prefixed(bytes.slice(*start), depth);
    if (is_reencoded_dump(bytes))
      fail("damaged by a copy in text mode, which re-encoded its bytes; write and copy it as binary");
  }

  /// Fails with a message that says what the file is instead of a dump.
  [[noreturn]] void refuse() const {
    const FileKind kind = kind_of(other.view());
    if (kind == FileKind::kEmpty)
      fail("the file is empty, as the dump of a runtime without the event tracer is; {}", kTracerAdvice);
    if (kind != FileKind::kOther && kind != FileKind::kJson) refuse_kind(other.view(), "an ETDump");
    if (!log.counter_sessions.empty())
      fail(
          "has NPU counters but no ETDump. `inspect check` and `inspect diff` can gate the counters. For a "
          "dump, {}",
          kTracerAdvice);
    if (other.size() < 12) fail("truncated, or not an ETDump: it has only {}", counted(other.size(), "byte"));
    refuse_kind(other.view(), "an ETDump, nor a console log that holds one");
  }

 private:
  /// Adds the size-prefixed dumps in `bytes`: one dump and its padding, or several end to end.
  void split_prefixed(Bytes bytes, int depth) {
    while (is_prefixed_dump(bytes.view())) {
      const std::size_t size = declared_size(bytes.view());
      if (size > bytes.size())
        fail("truncated by {} bytes: it has {} of {}", size - bytes.size(), bytes.size(), size);
      dumps.push_back({.bytes = bytes.slice(kPrefix, size - kPrefix)});
      bytes = bytes.slice(size);
    }
    if (is_gzip(bytes.view())) unwrap(bytes, depth + 1);
  }

  void unwrap_printed(const Dump& printed, int depth) {
    const std::string_view payload = printed.bytes.view();
    if (is_prefixed_dump(payload) && declared_size(payload) < payload.size() && !is_whole_dump(payload)) {
      fail("the dump in this log is {} bytes too long; other output is mixed into its base64",
           payload.size() - declared_size(payload));
    }
    if (is_prefixed_dump(payload) && declared_size(payload) > payload.size()) {
      fail(
          "the dump in this log is truncated by {} bytes; the log ends early, or characters of its "
          "base64 were lost or escaped on the way",
          declared_size(payload) - payload.size());
    }
    Unwrapper inner;
    within("the dump in this log", [&] {
      inner.unwrap(printed.bytes, depth + 1);
      if (inner.dumps.empty()) inner.refuse();
    });
    for (Dump& each : inner.dumps) {
      dumps.push_back(printed);
      dumps.back().bytes = std::move(each.bytes);
      dumps.back().is_from_log = true;
    }
  }
};

std::vector<Dump> unwrap_named(const std::string& name, const Bytes& file, bool takes_counters) {
  Unwrapper found;
  within(name, [&] {
    found.unwrap(file, 0);
    if (found.dumps.empty() && takes_counters) {
      found.dumps = std::move(found.log.counter_sessions);
      for (Dump& session : found.dumps) session.is_from_log = true;
    }
    if (found.dumps.empty()) found.refuse();
  });
  for (std::size_t i = 0; i < found.dumps.size(); ++i)
    found.dumps[i].name = found.dumps.size() == 1 ? name : fmt::format("{}#{}", name, i);
  return std::move(found.dumps);
}

bool has_same_counters(const Dump& a, const Dump& b) {
  return std::ranges::equal(a.counters, b.counters, [](const auto& ours, const auto& theirs) {
    return ours.first == theirs.first && ours.second.total == theirs.second.total &&
           ours.second.per_inference == theirs.second.per_inference;
  });
}

/// Whether two dumps are the same recording. If both come from logs, what the logs printed beside them must
/// be equal too. Otherwise equal bytes are enough, since a dump file may have been extracted from the log.
bool is_copy(const Dump& a, const Dump& b) {
  if (a.bytes.view() != b.bytes.view()) return false;
  if (!a.is_from_log || !b.is_from_log) return true;
  const auto has_same_tokens = [](const Generation& ours, const Generation& theirs) {
    return ours.prompt_tokens == theirs.prompt_tokens && ours.decode_steps == theirs.decode_steps;
  };
  return has_same_counters(a, b) && std::ranges::equal(a.generations, b.generations, has_same_tokens) &&
         a.debug_buffer.value_or(Bytes()).view() == b.debug_buffer.value_or(Bytes()).view();
}

/// A hash that is equal for copies. It reads only a dump's two ends, which hold the timestamps of its first
/// and last runs.
std::size_t hash_of_ends(const Dump& dump) {
  constexpr std::size_t kEnd = 1 << 12;
  const std::string_view bytes = dump.bytes.view();
  const std::hash<std::string_view> hash;
  std::size_t result = hash(bytes.substr(0, kEnd));
  if (bytes.size() > kEnd) result = result * 31 + hash(bytes.substr(bytes.size() - kEnd));
  // A session that printed only counters has no bytes, so its counters are hashed instead.
  if (bytes.empty()) {
    for (const auto& [name, counter] : dump.counters)
      result = result * 31 + std::hash<double>()(counter.total);
  }
  return result;
}

}  // namespace

std::vector<Dump> unwrap_dumps(const std::string& name, const Bytes& file) {
  return unwrap_named(name, file, false);
}

std::vector<Dump> unwrap_dumps_or_counters(const std::string& name, const Bytes& file) {
  return unwrap_named(name, file, true);
}

bool holds_dump(const Bytes& file) {
  Bytes content = file;
  if (is_gzip(file.view())) {
    // Decompresses only the start, which is enough to recognise a tar archive of any size.
    const FileKind kind = kind_of(gunzipped_start(file.view()));
    if (kind != FileKind::kOther && kind != FileKind::kJson) return kind == FileKind::kDump;
    content = Bytes(gunzipped_up_to_damage(file.view()));
  }
  try {
    Unwrapper found;
    found.unwrap(content, 0);
    return !found.dumps.empty();
  } catch (const Error&) {
    return true;
  }
}

bool holds_counters(const Bytes& file) {
  if (kind_of(file.view()) != FileKind::kOther && kind_of(file.view()) != FileKind::kJson) return false;
  const ConsoleLog log =
      read_console_log(is_gzip(file.view()) ? Bytes(gunzipped_up_to_damage(file.view())) : file);
  const auto has_mean = [](const Dump& session) {
    return session.counters.begin()->second.per_inference.has_value();
  };
  return log.has_pmu_report || std::ranges::any_of(log.counter_sessions, has_mean);
}

void drop_copies(std::vector<Dump>& dumps) {
  if (dumps.size() < 2) return;
  constexpr std::size_t kDumpsWorthAThread = 50;
  std::vector<std::size_t> hashes(dumps.size());
  parallel_for(dumps.size(), worker_count(dumps.size(), kDumpsWorthAThread),
               [&](std::size_t i) { hashes[i] = hash_of_ends(dumps[i]); });
  std::vector<Dump> kept;
  std::unordered_multimap<std::size_t, std::size_t> kept_by_hash;
  for (std::size_t i = 0; i < dumps.size(); ++i) {
    Dump& dump = dumps[i];
    const std::size_t hash = hashes[i];
    const auto [begin, end] = kept_by_hash.equal_range(hash);
    const auto original =
        std::find_if(begin, end, [&](const auto& entry) { return is_copy(kept[entry.second], dump); });
    if (original == end) {
      kept_by_hash.emplace(hash, kept.size());
      kept.push_back(std::move(dump));
      continue;
    }
    // Comparing it with the original read all of its pages.
    dump.bytes.release_pages();
    // Keeps the copy that has more information: the one from a log, or the one with a tick unit. If either
    // log lost a session, the kept copy says so.
    Dump& first = kept[original->second];
    const bool lost_session = first.lost_session || dump.lost_session;
    const auto recording = first.recording ? first.recording : dump.recording;
    if ((dump.is_from_log && !first.is_from_log) || (dump.tick_unit && !first.tick_unit))
      first = std::move(dump);
    first.lost_session = lost_session;
    first.recording = recording;
  }
  dumps = std::move(kept);
}

Bytes unwrap_debug_buffer(const Bytes& file) {
  // A debug buffer is raw tensor bytes with no header, so a file is refused only if it has another format's
  // identifier.
  const FileKind kind = kind_of(file.view());
  if (kind != FileKind::kOther && kind != FileKind::kJson && kind != FileKind::kEmpty)
    refuse_kind(file.view(), "a debug buffer");
  const bool has_gzip_header = is_gzip(file.view()) && file.size() > 18 && (file.view()[3] & 0xF7) == 0;
  Bytes bytes = has_gzip_header ? Bytes(gunzip(file.view())) : file;
  // A serial line can put any bytes before a log's text, so only the second half of the sample is tested for
  // text.
  constexpr std::size_t kStart = 1 << 16;
  const Bytes start = decode_text(bytes.slice(0, kStart));
  if (!is_gzip(bytes.view()) &&
      (is_text(start.view().substr(start.size() / 2)) || contains(start.view(), "echo \""))) {
    const std::vector<Dump> printed = read_console_log(bytes).dumps;
    if (printed.size() > 1) fail("the log holds several dumps; pass it as the dump, with no --debug-buffer");
    if (printed.size() == 1 && !printed[0].debug_buffer) fail("the log holds a dump but no debug buffer");
    if (printed.size() == 1) return *printed[0].debug_buffer;
  }
  return bytes;
}

}  // namespace etinspect
