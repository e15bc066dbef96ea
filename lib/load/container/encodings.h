#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace etinspect {

bool is_gzip(std::string_view bytes);
std::string gunzip(std::string_view bytes);
inline Bytes gunzip_if_gzipped(const Bytes& file) {
  return is_gzip(file.view()) ? Bytes(gunzip(file.view())) : file;
}

/// Decompresses at most the first `size` bytes, to tell the kind of file. Damage is left for `gunzip` to
/// report.
std::string gunzipped_start(std::string_view bytes, std::size_t size = 512);
/// Decompresses until the data ends, is damaged, or passes the limit on decompressed size. None of these is
/// an error.
std::string gunzipped_up_to_damage(std::string_view bytes);
/// A zip's deflated entry, whose header says that it inflates to `size`.
std::string inflate_entry(std::string_view bytes, std::uint64_t size);

/// Fails if inflating `compressed` bytes to `inflated` bytes would pass the limit on decompressed size.
void check_inflation(std::uint64_t compressed, std::uint64_t inflated);

bool is_base64_digit(char c);
/// URL-safe base64 has - and _ in place of + and /.
inline bool is_url_safe_digit(char c) {
  return c == '-' || c == '_' || (is_base64_digit(c) && c != '+' && c != '/');
}
/// Ignores white space. Null if `text` holds anything else that is not base64. `is_url_safe` adds - and _.
std::optional<std::string> decode_base64(std::string_view text, bool is_url_safe = false);

/// How many LF bytes there are, if every one follows a CR, as after a copy in text mode; else 0.
std::size_t count_only_crlf(std::string_view bytes);
[[noreturn]] void fail_text_mode_copy(std::size_t line_feeds);

/// True if the only control characters are LF, CR, tab and the ESC of a colour code.
bool is_text(std::string_view bytes);

/// Converts UTF-8 or UTF-16 text, with or without a byte-order mark, to plain UTF-8.
Bytes decode_text(const Bytes& bytes);
/// The same for a file that a person typed. Text that is not valid UTF-8 is read as Latin-1, since Windows
/// editors save a µ that way ("ANSI").
Bytes decode_typed_text(const Bytes& bytes);

}  // namespace etinspect
