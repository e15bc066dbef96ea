// A dump's base64 announces itself: its first 16 digits hold the identifier and the size. So no framing need
// be known. What remains is to tell, in the lines that follow, the pieces from all else:
//
//   12-25 10:00:01.120  4242  4242 I etdump  : HF8AAAwAAABFRDAwAAAAAPj///8MAAAA
//   12-25 10:00:01.121   977  1003 W battery : level 12
//   12-25 10:00:01.121  4242  4242 I etdump  : CAAIAAAABAAVAAAALF4AAGBZAACsVAAA
//   12-25 10:00:01.122  4242  4242 I etdump  : dWx0AA==
#include "load/container/logged_base64.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "load/container/encodings.h"
#include "load/container/file_kind.h"

namespace etinspect {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
/// The base64 of a dump's size, root offset and identifier has this length, and ends in this mark.
constexpr std::size_t kHeaderDigits = 16;
constexpr std::string_view kDumpMark = "RDAw";
constexpr std::string_view kGzipMark = "H4sI";

std::string_view leading_base64(std::string_view text) {
  const auto digits =
      static_cast<std::size_t>(std::ranges::find_if_not(text, is_base64_digit) - text.begin());
  // In "data=AAAA" the sign is no padding.
  const std::size_t end = std::min(text.find_first_not_of('=', digits), text.size());
  return text.substr(0, end < text.size() && is_base64_digit(text[end]) ? digits : end);
}

std::vector<std::string_view> base64_words(std::string_view line) {
  std::vector<std::string_view> words;
  while (!line.empty()) {
    const std::size_t length = is_base64_digit(line.front()) ? leading_base64(line).size() : 0;
    if (length > 0) words.push_back(line.substr(0, length));
    line.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return words;
}

std::size_t find_header(std::string_view line) {
  constexpr std::size_t kBeforeMark = kHeaderDigits - kDumpMark.size();
  for (std::size_t at = kBeforeMark; (at = line.find(kDumpMark, at)) != kNowhere; ++at) {
    if (is_prefixed_dump(decode_base64(line.substr(at - kBeforeMark, kHeaderDigits)).value_or("")))
      return at - kBeforeMark;
  }
  return kNowhere;
}

/// Collects a payload's pieces, one from a line at most.
class Pieces {
 public:
  Pieces(const LogLines& lines, std::size_t first, std::size_t column) : lines_(lines) {
    add(first, leading_base64(lines[first].substr(column)));
  }

  /// Pieces of one width, and a last one that completes `size` bytes. Any other text is passed over.
  void take_even(std::size_t size) {
    const std::size_t width = usual_width();
    const bool ends_lines = end_column_ == lines_[last_line_].size();
    take(size, [&](std::size_t line) {
      const std::size_t wanted = digits_lacking(size);
      const std::vector<std::string_view> words = base64_words(lines_[line]);
      const auto found = std::find_if(words.rbegin(), words.rend(), [&](std::string_view word) {
        // A short piece could be any word, but for its place in the line and its padding.
        const bool is_placed =
            word.size() >= kHeaderDigits || !ends_lines || word.data() == words.back().data();
        const auto padding = static_cast<std::size_t>(std::ranges::count(word, '='));
        return word.size() == width || (word.size() == wanted && is_placed && padding == (3 - size % 3) % 3);
      });
      return found == words.rend() ? std::string_view() : *found;
    });
  }

  /// Pieces of any width, as wrapping leaves them, from lines that hold nothing else but the `stamp`.
  void take_uneven(std::size_t size, std::string_view stamp) {
    take(size, [&](std::size_t line) {
      const std::string_view rest = trim(lines_.without_stamp(line, stamp));
      const std::string_view piece = leading_base64(rest);
      const std::string_view after = rest.substr(piece.size());
      return after.empty() || after == "\\" || after.starts_with('"') ? piece : std::string_view();
    });
  }

  /// A prompt or a marker can follow the last piece with no line break.
  void take_last_before_text(std::size_t size) {
    const std::size_t wanted = digits_lacking(size);
    if (wanted == 0 || wanted > last_width_ || last_line_ + 1 >= lines_.size()) return;
    const std::string_view line = lines_[last_line_ + 1];
    const std::string_view piece = line.substr(std::min(end_column_ - last_width_, line.size()), wanted);
    if (decode_base64(piece).value_or("").size() == size - digits_.size() / 4 * 3) add(last_line_ + 1, piece);
  }

  /// For a payload of unknown size: the next lines' last words, up to the first of another width.
  void take_block() {
    const std::size_t width = usual_width();
    for (bool is_full = true; is_full && !digits_.ends_with('=') && last_line_ + 1 < lines_.size();) {
      const std::vector<std::string_view> words = base64_words(lines_[last_line_ + 1]);
      if (words.empty() || find_header(lines_[last_line_ + 1]) != kNowhere) return;
      add(last_line_ + 1, words.back());
      is_full = words.back().size() == width;
    }
  }

  [[nodiscard]] bool is_whole() const { return is_whole_dump(dump().bytes); }

  [[nodiscard]] LoggedDump dump() const {
    return {decode_base64(digits_).value_or(""), last_line_, end_column_};
  }
  [[nodiscard]] std::size_t digit_count() const { return digits_.size(); }

 private:
  [[nodiscard]] std::size_t digits_lacking(std::size_t size) const {
    const std::size_t all = (size + 2) / 3 * 4;
    return all - std::min(digits_.size(), all);
  }

  void add(std::size_t line, std::string_view piece) {
    digits_ += piece;
    last_width_ = piece.size();
    last_line_ = line;
    end_column_ = static_cast<std::size_t>(piece.data() - lines_[line].data()) + piece.size();
  }

  template <typename PieceIn>
  void take(std::size_t size, PieceIn piece_in) {
    for (std::size_t line = last_line_ + 1; line < lines_.size(); ++line) {
      if (digits_.size() * 3 / 4 >= size || digits_.ends_with('=') || find_header(lines_[line]) != kNowhere)
        return;
      if (const std::string_view piece = piece_in(line); !piece.empty()) add(line, piece);
    }
  }

  /// The commonest length of the long words in the next lines, by how many digits they hold.
  [[nodiscard]] std::size_t usual_width() const {
    constexpr std::size_t kLinesToJudgeBy = 40;
    std::map<std::size_t, std::size_t> digits_by_width = {{digits_.size(), digits_.size()}};
    for (std::size_t line = last_line_ + 1; line < std::min(lines_.size(), last_line_ + kLinesToJudgeBy);
         ++line) {
      if (find_header(lines_[line]) != kNowhere) break;
      for (const std::string_view word : base64_words(lines_[line])) {
        if (word.size() >= kHeaderDigits && !word.ends_with('=')) digits_by_width[word.size()] += word.size();
      }
    }
    return std::ranges::max_element(digits_by_width, {}, [](const auto& entry) { return entry.second; })
        ->first;
  }

  const LogLines& lines_;
  std::string digits_;
  std::size_t last_line_ = 0;
  std::size_t end_column_ = 0;
  std::size_t last_width_ = 0;
};

/// A firmware that encodes a small buffer at a time pads each piece. All but the last have one size.
std::optional<LoggedDump> read_padded_chunks(const LogLines& lines, std::size_t first, std::size_t column,
                                             std::size_t size) {
  LoggedDump found{decode_base64(leading_base64(lines[first].substr(column))).value_or(""), first};
  const std::size_t chunk = found.bytes.size();
  if (chunk % 3 == 0 || chunk >= size) return std::nullopt;
  for (std::size_t line = first + 1; line < lines.size() && find_header(lines[line]) == kNowhere; ++line) {
    for (const std::string_view word : base64_words(lines[line])) {
      const std::string piece = word.size() % 4 == 0 ? decode_base64(word).value_or("") : "";
      if (piece.size() != std::min(chunk, size - found.bytes.size())) continue;
      found.bytes += piece;
      found.last_line = line;
      found.end_column = static_cast<std::size_t>(word.data() - lines[line].data()) + word.size();
      if (found.bytes.size() == size) return found;
    }
  }
  return std::nullopt;
}

std::optional<LoggedDump> read_gzipped(const LogLines& lines, std::size_t first) {
  const std::size_t column = lines[first].find(kGzipMark);
  if (column == kNowhere || (column > 0 && is_base64_digit(lines[first][column - 1]))) return std::nullopt;
  Pieces pieces(lines, first, column);
  pieces.take_block();
  LoggedDump found = pieces.dump();
  try {
    if (kind_of(gunzip(found.bytes)) != FileKind::kDump) found.bytes.clear();
  } catch (const Error&) {
    // Logs hold all sorts of gzipped things.
    found.bytes.clear();
  }
  return found;
}

}  // namespace

bool may_hold_logged_dump(std::string_view text) {
  return contains(text, kDumpMark) || contains(text, kGzipMark);
}

std::optional<LoggedDump> read_logged_dump(const LogLines& lines, std::size_t first) {
  const std::size_t column = find_header(lines[first]);
  if (column == kNowhere) return read_gzipped(lines, first);
  const std::size_t size =
      declared_size(decode_base64(lines[first].substr(column, kHeaderDigits)).value_or(""));
  if (std::optional<LoggedDump> chunked = read_padded_chunks(lines, first, column, size)) return chunked;
  Pieces even(lines, first, column);
  even.take_even(size);
  if (even.is_whole()) return even.dump();
  Pieces uneven(lines, first, column);
  uneven.take_uneven(size, lines[first].substr(0, column));
  if (!uneven.is_whole()) even.take_last_before_text(size);
  return (uneven.digit_count() >= even.digit_count() || uneven.is_whole() ? uneven : even).dump();
}

}  // namespace etinspect
