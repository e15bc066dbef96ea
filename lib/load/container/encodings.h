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

/// The first `size` bytes at most, to tell the kind of file. Damage is left for `gunzip` to report.
std::string gunzipped_start(std::string_view bytes, std::size_t size = 512);
/// All that comes before any damage, and before the limit on decompressed size.
std::string gunzipped_up_to_damage(std::string_view bytes);
/// A zip's deflated entry, whose header says that it inflates to `size`.
std::string inflate_entry(std::string_view bytes, std::uint64_t size);

/// Fails if `compressed` bytes may not grow to `inflated` bytes.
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

/// True if there is no control character but those of lines and colours.
bool is_text(std::string_view bytes);

/// Text as editors and terminals save it (UTF-8 or UTF-16, with or without a byte-order mark) as UTF-8.
Bytes decode_text(const Bytes& bytes);
/// The same for a file that a person typed, where what is not Unicode is Latin-1: the "ANSI" in which Windows
/// saves a µ.
Bytes decode_typed_text(const Bytes& bytes);

}  // namespace etinspect
