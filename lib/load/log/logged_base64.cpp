// A dump's first 16 base64 digits hold its size and its identifier, so no framing need be known. What remains
// is to tell its pieces from all else in the lines that follow:
//
//   12-25 10:00:01.120  4242  4242 I etdump  : HF8AAAwAAABFRDAwAAAAAPj///8MAAAA
//   12-25 10:00:01.121   977  1003 W battery : level 12
//   12-25 10:00:01.121  4242  4242 I etdump  : CAAIAAAABAAVAAAALF4AAGBZAACsVAAA
//   12-25 10:00:01.122  4242  4242 I etdump  : dWx0AA==
//
// There are a few ways to pick the pieces, and a few spellings of base64. They are tried in turn, the
// strictest first, and the first that gives a well-formed dump of the stated size is right.
#include "load/log/logged_base64.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "etdump_generated.h"
#include "load/checked_tables.h"
#include "load/container/encodings.h"
#include "load/container/file_kind.h"
#include "load/log/escapes.h"
#include "load/log/stamps.h"

namespace etinspect {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::size_t kHeaderDigits = 16;

struct Spelling {
  /// With - and _ in place of + and /.
  bool is_url_safe = false;
  bool is_padded = true;

  [[nodiscard]] bool has_digit(char c) const {
    return is_url_safe ? is_url_safe_digit(c) : is_base64_digit(c);
  }

  [[nodiscard]] std::string_view leading_word(std::string_view text) const {
    std::size_t digits = 0;
    while (digits < text.size() && has_digit(text[digits])) ++digits;
    // An `=` that more digits follow, as in "data=AAAA", is not padding.
    const std::size_t end = std::min(text.find_first_not_of('=', digits), text.size());
    return text.substr(0, end < text.size() && has_digit(text[end]) ? digits : end);
  }

  [[nodiscard]] std::vector<std::string_view> words_in(std::string_view line) const {
    std::vector<std::string_view> words;
    while (!line.empty()) {
      const std::size_t length = has_digit(line.front()) ? leading_word(line).size() : 0;
      if (length > 0) words.push_back(line.substr(0, length));
      line.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return words;
  }
};

/// Decodes standard or URL-safe base64. Empty if the text is neither.
std::string decoded(std::string_view base64) { return decode_base64(base64, true).value_or(""); }

std::size_t find_header(std::string_view line) {
  constexpr std::size_t kBeforeMark = kHeaderDigits - kDumpMark.size();
  for (std::size_t at = kBeforeMark; (at = line.find(kDumpMark, at)) != kNowhere; ++at) {
    if (is_prefixed_dump(decoded(line.substr(at - kBeforeMark, kHeaderDigits)))) return at - kBeforeMark;
  }
  return kNowhere;
}

/// The text of `line` before and after `part`, which lies in it.
std::string_view text_before(std::string_view part, std::string_view line) {
  return line.substr(0, static_cast<std::size_t>(part.data() - line.data()));
}
std::string_view text_after(std::string_view part, std::string_view line) {
  return line.substr(text_before(part, line).size() + part.size());
}

/// The last word of `start` with the signs after it, such as `msg="` or `etdump  : `. Empty if that is a
/// number.
std::string_view closing_label(std::string_view start) {
  std::size_t at = start.size();
  while (at > 0 && std::isalnum(static_cast<unsigned char>(start[at - 1])) == 0) --at;
  const std::size_t word_end = at;
  while (at > 0 && std::isalpha(static_cast<unsigned char>(start[at - 1])) != 0) --at;
  return at == word_end ? std::string_view() : start.substr(at);
}

/// Where a payload's base64 starts.
struct PayloadStart {
  const LogText& log;
  std::string_view line;
  std::size_t column = 0;
  /// The size that the dump declares, in bytes; 0 for gzip, which declares none.
  std::size_t size = 0;
};

/// Collects a payload's pieces, at most one from a line.
class Pieces {
 public:
  Pieces(const PayloadStart& start, Spelling spelling) : start_(start), spelling_(spelling) {
    add(start.line, spelling.leading_word(start.line.substr(start.column)));
  }

  /// Takes pieces of one width that follow `label`, and a last one that completes the size. Other text is
  /// skipped.
  void take_even(std::string_view label) {
    const std::size_t width = usual_width(label);
    const bool ends_lines = text_after(last_piece_, last_line_).empty();
    const std::size_t padding = spelling_.is_padded ? (3 - start_.size % 3) % 3 : 0;
    take([&](std::string_view line) {
      const std::vector<std::string_view> words = words_after(label, line);
      const auto found = std::find_if(words.rbegin(), words.rend(), [&](std::string_view word) {
        if (word.size() == width) return true;
        // A short last piece looks like any other word, so it must also have the right padding, and end its
        // line if the first piece did.
        const bool is_placed =
            word.size() >= kHeaderDigits || !ends_lines || word.data() == words.back().data();
        return word.size() == digits_lacking() && is_placed &&
               static_cast<std::size_t>(std::ranges::count(word, '=')) == padding;
      });
      if (found != words.rend()) add(line, *found);
    });
  }

  /// Takes pieces of any width, as line wrapping leaves them. Each must be alone on its line, apart from a
  /// stamp like the first line's.
  void take_uneven() {
    take([&](std::string_view line) {
      const std::string_view rest = trim(without_stamp(line, start_.line.substr(0, start_.column)));
      const std::string_view piece = spelling_.leading_word(rest);
      const std::string_view after = rest.substr(piece.size());
      if (!piece.empty() && (after.empty() || after == "\\" || after.starts_with('"'))) add(line, piece);
    });
  }

  /// Takes one long message that a logger cut into lines. Each later line repeats the logger's prefix but not
  /// the message's own, and a cut may fall inside an escape such as \/ or \u003d.
  void take_cut_message() {
    std::string cut_escape;
    const auto add_escaped = [&](std::string_view line, std::string_view rest) {
      std::size_t length = 0;
      while (length < rest.size() &&
             (spelling_.has_digit(rest[length]) || rest[length] == '=' || rest[length] == '\\'))
        ++length;
      if (length == 0 || (length < rest.size() && rest[length] != '"' && rest[length] != '\'')) return;
      last_line_ = line;
      last_piece_ = rest.substr(0, length);
      cut_escape = add_unescaped(cut_escape + std::string(last_piece_));
    };
    digits_.clear();
    add_escaped(start_.line, trim(start_.line.substr(start_.column)));
    take([&](std::string_view line) { add_escaped(line, without_shared_stamp(line, start_.line)); });
  }

  /// Takes the last piece from the next line by its column and length. This is for a shell prompt or a marker
  /// that follows the piece with no line break.
  void take_last_before_text() {
    const LogText::Line line = start_.log.line_after(last_line_);
    if (!line || digits_lacking() == 0 || digits_lacking() > last_piece_.size()) return;
    const std::size_t column = std::min(text_before(last_piece_, last_line_).size(), line->size());
    const std::string_view piece = line->substr(column, digits_lacking());
    if (decode_base64(piece, spelling_.is_url_safe).value_or("").size() ==
        start_.size - digits_.size() / 4 * 3)
      add(*line, piece);
  }

  /// For a payload of unknown size: takes the last word of each following line, and stops after the first
  /// word of another width.
  void take_block() {
    const std::size_t width = usual_width("");
    while (!digits_.ends_with('=')) {
      const LogText::Line line = start_.log.line_after(last_line_);
      const std::vector<std::string_view> words = spelling_.words_in(line.value_or(""));
      if (words.empty() || find_header(*line) != kNowhere) return;
      add(*line, words.back());
      if (words.back().size() != width) return;
    }
  }

  [[nodiscard]] LoggedDump dump() const {
    return {decoded(digits_), last_line_, text_after(last_piece_, last_line_)};
  }

 private:
  [[nodiscard]] std::size_t digits_lacking() const {
    const std::size_t all = spelling_.is_padded ? (start_.size + 2) / 3 * 4 : (start_.size * 4 + 2) / 3;
    return all - std::min(digits_.size(), all);
  }

  [[nodiscard]] std::vector<std::string_view> words_after(std::string_view label,
                                                          std::string_view line) const {
    std::vector<std::string_view> words = spelling_.words_in(line);
    std::erase_if(words, [&](std::string_view word) { return !text_before(word, line).ends_with(label); });
    return words;
  }

  void add(std::string_view line, std::string_view piece) {
    digits_ += piece;
    last_line_ = line;
    last_piece_ = piece;
  }

  /// Appends `text` to the digits, with its escapes undone. If `text` ends inside an escape, returns the
  /// start of that escape.
  std::string add_unescaped(std::string_view text) {
    constexpr std::size_t kLongestEscape = 6;
    while (!text.empty()) {
      // Each further layer of JSON doubles the backslash.
      while (text.starts_with("\\\\")) text.remove_prefix(1);
      if (take_escape(text, digits_)) {
        if (digits_.ends_with('\n') || digits_.ends_with('\r')) digits_.pop_back();
      } else if (text.front() == '\\' && text.size() < kLongestEscape) {
        break;
      } else {
        digits_ += text.front();
        text.remove_prefix(1);
      }
    }
    return std::string(text);
  }

  /// Offers each next line, until the payload is complete or another dump starts.
  template <typename Offer>
  void take(Offer offer) {
    for (auto line = start_.log.line_after(last_line_); line; line = start_.log.line_after(*line)) {
      if (digits_.size() * 3 / 4 >= start_.size || digits_.ends_with('=') || find_header(*line) != kNowhere)
        return;
      offer(*line);
    }
  }

  /// The likely width of the payload's pieces: the word length that accounts for the most digits in the next
  /// 40 lines.
  [[nodiscard]] std::size_t usual_width(std::string_view label) const {
    constexpr int kLinesToJudgeBy = 40;
    std::map<std::size_t, std::size_t> digits_by_width = {{digits_.size(), digits_.size()}};
    LogText::Line line = start_.log.line_after(last_line_);
    for (int i = 1; i < kLinesToJudgeBy && line && find_header(*line) == kNowhere; ++i) {
      for (const std::string_view word : words_after(label, *line)) {
        if (word.size() >= kHeaderDigits && !word.ends_with('=')) digits_by_width[word.size()] += word.size();
      }
      line = start_.log.line_after(*line);
    }
    return std::ranges::max_element(digits_by_width, {}, [](const auto& entry) { return entry.second; })
        ->first;
  }

  const PayloadStart& start_;
  Spelling spelling_;
  std::string digits_;
  std::string_view last_line_;
  std::string_view last_piece_;
};

/// Reads a dump from firmware that encodes a small buffer at a time, so that each piece has its own `=`
/// padding. All pieces but the last have one size.
std::optional<LoggedDump> read_padded_chunks(const PayloadStart& start, Spelling spelling) {
  LoggedDump found;
  found.bytes = decoded(spelling.leading_word(start.line.substr(start.column)));
  const std::size_t chunk = found.bytes.size();
  if (chunk % 3 == 0 || chunk >= start.size) return std::nullopt;
  for (auto line = start.log.line_after(start.line); line && find_header(*line) == kNowhere;
       line = start.log.line_after(*line)) {
    for (const std::string_view word : spelling.words_in(*line)) {
      const std::string piece = word.size() % 4 == 0 ? decoded(word) : "";
      if (piece.size() != std::min(chunk, start.size - found.bytes.size())) continue;
      found.bytes += piece;
      found.last_line = *line;
      found.rest_of_line = text_after(word, *line);
      if (found.bytes.size() == start.size) return found;
    }
  }
  return std::nullopt;
}

std::optional<LoggedDump> read_gzipped(const LogText& log, std::string_view line) {
  const std::size_t column = line.find(kGzipMark);
  if (column == kNowhere || (column > 0 && is_base64_digit(line[column - 1]))) return std::nullopt;
  const PayloadStart start{log, line, column};
  LoggedDump other;
  for (const bool is_url_safe : {false, true}) {
    Pieces pieces(start, {.is_url_safe = is_url_safe});
    pieces.take_block();
    LoggedDump found = pieces.dump();
    try {
      if (kind_of(gunzip(found.bytes)) == FileKind::kDump) return found;
    } catch (const Error&) {
      // Base64 that does not decompress is not an error, since logs hold gzipped data of other kinds too.
    }
    if (found.last_line.data() >= std::max(other.last_line.data(), line.data()))
      other.last_line = found.last_line;
  }
  return other;
}

}  // namespace

bool may_hold_logged_dump(std::string_view text) {
  return contains(text, kDumpMark) || contains(text, kGzipMark);
}

bool has_two_logged_dumps(std::string_view text) {
  const std::size_t first = std::min(text.find(kDumpMark), text.find(kGzipMark));
  return first != kNowhere && may_hold_logged_dump(text.substr(first + 1));
}

std::optional<LoggedDump> read_logged_dump(const LogText& log, std::string_view line) {
  const std::size_t column = find_header(line);
  if (column == kNowhere) return read_gzipped(log, line);
  const PayloadStart start{log, line, column, declared_size(decoded(line.substr(column, kHeaderDigits)))};
  // If no attempt passes the verifier, `best` is the first result of the declared size, which is later
  // reported as damaged. If none has that size, `best` is the longest, which shows how much is missing.
  LoggedDump best;
  bool has_whole = false;
  const auto is_sound = [&](const Pieces& pieces, bool may_be_longest = true) {
    LoggedDump found = pieces.dump();
    const bool is_whole = is_prefixed_dump(found.bytes) && is_whole_dump(found.bytes);
    const bool is_verified =
        is_whole && verifier_of(std::string_view(found.bytes).substr(4, limits::kDumpBytes))
                        .VerifyBuffer<wire::Dump>(nullptr);
    if (is_verified ||
        (!has_whole && (is_whole || (may_be_longest && found.bytes.size() >= best.bytes.size()))))
      best = std::move(found);
    has_whole |= is_whole;
    return is_verified;
  };
  const std::string_view label = closing_label(line.substr(0, column));
  for (const Spelling spelling :
       {Spelling{false, true}, Spelling{true, true}, Spelling{false, false}, Spelling{true, false}}) {
    if (std::optional<LoggedDump> chunked = read_padded_chunks(start, spelling)) return chunked;
    if (!label.empty()) {
      Pieces labelled(start, spelling);
      labelled.take_even(label);
      if (is_sound(labelled)) return best;
    }
    Pieces even(start, spelling);
    even.take_even("");
    if (is_sound(even)) return best;
    Pieces uneven(start, spelling);
    uneven.take_uneven();
    if (is_sound(uneven)) return best;
    even.take_last_before_text();
    if (is_sound(even, false)) return best;
  }
  for (const bool is_url_safe : {false, true}) {
    Pieces message(start, {.is_url_safe = is_url_safe});
    message.take_cut_message();
    if (is_sound(message, false)) break;
  }
  return best;
}

}  // namespace etinspect
