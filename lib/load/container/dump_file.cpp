// A dump starts with its length (less these four bytes), the root's offset and "ED00".
#include "load/container/dump_file.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "load/container/console_log.h"
#include "load/container/encodings.h"
#include "load/container/file_kind.h"

namespace etinspect {
namespace {

constexpr std::size_t kPrefix = 4;

/// A text-mode copy puts a CR before every LF, in the size prefix too.
void check_not_text_mode(std::string_view bytes) {
  std::string start(bytes.substr(0, 24));
  for (std::size_t at = 0; (at = start.find("\r\n", at)) != std::string::npos; ++at) start.erase(at, 1);
  if (!is_prefixed_dump(start) && !is_bare_dump(start)) return;
  const std::size_t added = count_only_crlf(bytes);
  // One CRLF can be chance, but not one that explains the excess, nor many with no lone LF.
  constexpr std::size_t kBeyondChance = 4;
  if (added >= kBeyondChance ||
      (added > 0 && is_prefixed_dump(start) && bytes.size() - added == declared_size(start)))
    fail_text_mode_copy(added);
}

void unwrap(const Bytes& bytes, int depth, std::vector<Dump>& dumps);

/// One dump and its padding, or several end to end.
void split_prefixed(Bytes bytes, int depth, std::vector<Dump>& dumps) {
  while (is_prefixed_dump(bytes.view())) {
    const std::size_t size = declared_size(bytes.view());
    if (size > bytes.size()) {
      fail("truncated by {} bytes: it has {} of {}", size - bytes.size(), bytes.size(), size);
    }
    dumps.push_back({.bytes = bytes.slice(kPrefix, size - kPrefix)});
    bytes = bytes.slice(size);
  }
  if (is_gzip(bytes.view())) unwrap(bytes, depth, dumps);
}

/// A static buffer fills from its end, so a memory image of it has the dump at its tail.
std::optional<std::size_t> find_at_tail(std::string_view bytes) {
  for (std::size_t at = 8; (at = bytes.find("ED00", at)) != std::string_view::npos; ++at) {
    if (declared_size(bytes.substr(at - 8)) == bytes.size() - (at - 8)) return at - 8;
  }
  return std::nullopt;
}

bool unwrap_text(const Bytes& bytes, int depth, std::vector<Dump>& dumps) {
  const Bytes text = decode_text(bytes);
  // Beside a `+` or a `/`, a dash is a marker's.
  const bool is_url_safe = !contains(text.view(), "+") && !contains(text.view(), "/");
  if (auto decoded = decode_base64(text.view(), is_url_safe);
      decoded && (kind_of(*decoded) == FileKind::kDump || is_gzip(*decoded))) {
    unwrap(Bytes(std::move(*decoded)), depth + 1, dumps);
    return true;
  }
  std::vector<Dump> printed = read_console_log(text.view());
  for (Dump& dump : printed) {
    const std::string_view payload = dump.bytes.view();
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
    std::vector<Dump> inner;
    within("the dump in this log", [&] { unwrap(dump.bytes, depth + 1, inner); });
    for (Dump& each : inner) {
      dumps.push_back(dump);
      dumps.back().bytes = std::move(each.bytes);
      dumps.back().is_from_log = true;
    }
  }
  return !printed.empty();
}

void unwrap(const Bytes& bytes, int depth, std::vector<Dump>& dumps) {
  if (depth > limits::kWrappers) fail("encoded more than {} times over, the limit", limits::kWrappers);
  const std::string_view view = bytes.view();
  if (!is_prefixed_dump(view) || declared_size(view) != view.size()) check_not_text_mode(view);
  if (is_prefixed_dump(view)) return split_prefixed(bytes, depth, dumps);
  if (is_bare_dump(view)) return dumps.push_back({.bytes = bytes});
  if (is_gzip(view)) return unwrap(Bytes(gunzip(view)), depth + 1, dumps);
  const FileKind kind = kind_of(view);
  if (kind == FileKind::kEmpty)
    fail("the file is empty, as the dump of a runtime without the event tracer is; {}", kTracerAdvice);
  if (kind != FileKind::kOther && kind != FileKind::kJson) refuse_kind(view, "an ETDump");
  if (unwrap_text(bytes, depth, dumps)) return;
  if (const auto start = find_at_tail(view)) return split_prefixed(bytes.slice(*start), depth, dumps);
  if (view.size() < 12) fail("truncated, or not an ETDump: it has only {}", counted(view.size(), "byte"));
  if (contains(view.substr(0, 64), "ED00") || contains(decode_text(bytes.slice(0, 128)).view(), "ED00")) {
    fail("damaged by a copy in text mode, which re-encoded its bytes; write and copy it as binary");
  }
  refuse_kind(view, "an ETDump, nor a console log that holds one");
}

}  // namespace

std::vector<Dump> unwrap_dumps(const std::string& name, const Bytes& file) {
  std::vector<Dump> dumps;
  within(name, [&] { unwrap(file, 0, dumps); });
  for (std::size_t i = 0; i < dumps.size(); ++i) {
    dumps[i].name = dumps.size() == 1 ? name : fmt::format("{}#{}", name, i);
  }
  return dumps;
}

Bytes unwrap_debug_buffer(const Bytes& file) {
  // Raw tensor bytes have no header, so only strong signs count against a file.
  const FileKind kind = kind_of(file.view());
  if (kind != FileKind::kOther && kind != FileKind::kJson && kind != FileKind::kEmpty)
    refuse_kind(file.view(), "a debug buffer");
  const bool has_gzip_header = is_gzip(file.view()) && file.size() > 18 && (file.view()[3] & 0xF7) == 0;
  Bytes bytes = has_gzip_header ? Bytes(gunzip(file.view())) : file;
  // A serial line can put any bytes before a log's text.
  constexpr std::size_t kStart = 1 << 16;
  const Bytes start = decode_text(bytes.slice(0, kStart));
  if (is_text(start.view().substr(start.size() / 2)) || contains(start.view(), "echo \"")) {
    const std::vector<Dump> printed = read_console_log(decode_text(bytes).view());
    if (printed.size() > 1) fail("the log holds several dumps; pass it as the dump, with no --debug-buffer");
    if (printed.size() == 1 && !printed[0].debug_buffer) fail("the log holds a dump but no debug buffer");
    if (printed.size() == 1) return *printed[0].debug_buffer;
  }
  return bytes;
}

}  // namespace etinspect
