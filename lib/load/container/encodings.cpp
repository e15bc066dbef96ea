#include "load/container/encodings.h"

#include <utf8/unchecked.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace etinspect {
namespace {

constexpr std::array<std::int8_t, 256> kBase64Values = [] {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::array<std::int8_t, 256> values{};
  values.fill(-1);
  for (std::size_t i = 0; i < kDigits.size(); ++i) {
    values.at(static_cast<std::size_t>(kDigits[i])) = static_cast<std::int8_t>(i);
  }
  return values;
}();

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit_at = [&](std::size_t at) -> char32_t {
    const auto unit = load_unaligned<std::uint16_t>(bytes.data() + at);
    return big_endian ? std::rotl(unit, 8) : unit;
  };
  std::string text;
  text.reserve(bytes.size() / 2);
  // Converted a block at a time, so that a large log is not copied once more.
  constexpr std::size_t kBlockUnits = 1 << 14;
  std::u16string block;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const char32_t unit = unit_at(at);
    const bool opens_pair = unit >= 0xD800 && unit < 0xDC00;
    const bool is_last = at + 3 >= bytes.size();
    // Replaces a lead surrogate that ends the text, since the converter would read past the end for its pair.
    block += opens_pair && is_last ? u'\uFFFD' : static_cast<char16_t>(unit);
    if (is_last || (block.size() >= kBlockUnits && !opens_pair)) {
      utf8::unchecked::utf16to8(block.begin(), block.end(), std::back_inserter(text));
      block.clear();
    }
  }
  return text;
}

/// Whether the first bytes are zero at exactly the even (`parity` 0) or the odd (1) positions. That is how
/// UTF-16 without a byte-order mark is recognised.
bool has_zeros_at(std::string_view bytes, std::size_t parity) {
  const std::string_view start = bytes.substr(0, 32);
  for (std::size_t i = 0; i < start.size(); ++i) {
    if ((start[i] == '\0') != (i % 2 == parity)) return false;
  }
  return start.size() >= 4;
}

bool is_past_inflation_limit(std::uint64_t compressed, std::uint64_t inflated) {
  return inflated > limits::kInflatedBytesAlwaysAllowed && inflated / limits::kInflationRatio > compressed;
}

/// A gzip file ends with its inflated size. That is only a hint, since the file may be cut or have several
/// parts.
std::size_t likely_size(std::string_view gzip) {
  if (gzip.size() < sizeof(std::uint32_t)) return 0;
  const auto stated = load_unaligned<std::uint32_t>(gzip.data() + gzip.size() - sizeof(std::uint32_t));
  return is_past_inflation_limit(gzip.size(), stated) ? 0 : stated;
}

enum class Inflate { kAll, kStart, kUpToDamage };

std::string inflate_stream(std::string_view bytes, bool gzip, std::size_t expected_size, Inflate how_much) {
  const bool only_start = how_much == Inflate::kStart;
  constexpr uInt kMostOffered = 1 << 16;
  const uInt step = only_start ? static_cast<uInt>(expected_size) : kMostOffered;
  z_stream stream{};
  if (inflateInit2(&stream, gzip ? MAX_WBITS + 16 : -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
  std::string out;
  out.reserve(expected_size + step);
  for (std::string_view rest = bytes;;) {
    const std::size_t offered = std::min<std::size_t>(rest.size(), kMostOffered);
    out.resize(out.size() + step);
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(rest.data()));
    stream.avail_in = static_cast<uInt>(offered);
    stream.next_out = reinterpret_cast<Bytef*>(out.data() + out.size() - step);
    stream.avail_out = step;
    const int status = inflate(&stream, Z_NO_FLUSH);
    rest.remove_prefix(offered - stream.avail_in);
    out.resize(out.size() - stream.avail_out);
    if (only_start) return out;
    if (how_much == Inflate::kUpToDamage &&
        ((status != Z_OK && status != Z_STREAM_END) || is_past_inflation_limit(bytes.size(), out.size())))
      return out;
    check_inflation(bytes.size(), out.size());
    if (status == Z_STREAM_END) {
      // `cat` may have joined a plain dump to a gzipped one.
      if (gzip && contains(rest.substr(0, 12), "ED00")) return out.append(rest);
      if (!gzip || !is_gzip(rest)) return out;
      inflateReset(&stream);
    } else if (status != Z_OK) {
      fail("{} data is {}", gzip ? "the gzip" : "its compressed",
           status == Z_BUF_ERROR ? "truncated" : "damaged");
    }
  }
}

}  // namespace

bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b\x08"); }

void check_inflation(std::uint64_t compressed, std::uint64_t inflated) {
  if (is_past_inflation_limit(compressed, inflated)) {
    fail("decompressed size is over the limit of {} MiB or {} times the compressed size; unpack it first",
         limits::kInflatedBytesAlwaysAllowed >> 20U, limits::kInflationRatio);
  }
}

std::string gunzip(std::string_view bytes) {
  return inflate_stream(bytes, true, likely_size(bytes), Inflate::kAll);
}

std::string gunzipped_start(std::string_view bytes, std::size_t size) {
  return inflate_stream(bytes, true, size, Inflate::kStart);
}

std::string gunzipped_up_to_damage(std::string_view bytes) {
  return inflate_stream(bytes, true, likely_size(bytes), Inflate::kUpToDamage);
}

std::string inflate_entry(std::string_view bytes, std::uint64_t size) {
  check_inflation(bytes.size(), size);
  return inflate_stream(bytes, false, size, Inflate::kAll);
}

bool is_base64_digit(char c) { return kBase64Values.at(static_cast<unsigned char>(c)) >= 0; }

std::optional<std::string> decode_base64(std::string_view text, bool is_url_safe) {
  std::string bytes;
  bytes.reserve(text.size() / 4 * 3);
  std::uint32_t bits = 0;
  unsigned pending = 0;
  for (const char c : text) {
    const char digit = !is_url_safe ? c : c == '-' ? '+' : c == '_' ? '/' : c;
    if (const std::int8_t value = kBase64Values.at(static_cast<unsigned char>(digit)); value >= 0) {
      bits = bits << 6U | static_cast<std::uint32_t>(value);
      pending += 6;
      if (pending >= 8) bytes += static_cast<char>(bits >> (pending -= 8));
    } else if (c == '=') {
      pending = 0;
    } else if (c != '\n' && c != '\r' && c != ' ' && c != '\t') {
      return std::nullopt;
    }
  }
  return bytes;
}

std::size_t count_only_crlf(std::string_view bytes) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = bytes.find('\n', at)) != std::string_view::npos; ++at, ++count) {
    if (at == 0 || bytes[at - 1] != '\r') return 0;
  }
  return count;
}

void fail_text_mode_copy(std::size_t line_feeds) {
  fail("damaged by a copy in text mode, which turned {} into CRLF; write and copy it as binary",
       counted(line_feeds, "LF byte"));
}

bool is_text(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](char c) {
    return static_cast<unsigned char>(c) >= ' ' || c == '\n' || c == '\r' || c == '\t' || c == '\x1b';
  });
}

Bytes decode_text(const Bytes& bytes) {
  std::string_view view = bytes.view();
  if (view.starts_with("\xEF\xBB\xBF")) return bytes.slice(3);
  if (consume(view, "\xFF\xFE") || has_zeros_at(view, 1)) return Bytes(from_utf16(view, false));
  if (consume(view, "\xFE\xFF") || has_zeros_at(view, 0)) return Bytes(from_utf16(view, true));
  return bytes;
}

Bytes decode_typed_text(const Bytes& bytes) {
  Bytes text = decode_text(bytes);
  if (utf8::is_valid(text.view().begin(), text.view().end())) return text;
  std::string decoded;
  for (const char c : text.view()) append_utf8(decoded, static_cast<unsigned char>(c));
  return Bytes(std::move(decoded));
}

}  // namespace etinspect
