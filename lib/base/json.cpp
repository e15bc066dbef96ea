#include "base/json.h"

#include <algorithm>
#include "base/error.h"
#include "base/limits.h"
#include "base/numbers.h"
#include "base/text.h"

namespace etinspect {
namespace {

/// The length of a `\uXXXX` escape.
constexpr std::size_t kEscapeSize = 6;
/// A string of at least this many bytes, quotes included, goes into the `long_strings` of `as_strict_json`.
constexpr std::size_t kLongString = 32;

/// The position of the next `\uXXXX` escape that is half a surrogate pair, or npos. Python writes one for
/// each byte of a path that is not UTF-8, and the JSON library rejects it.
std::size_t find_lone_surrogate(std::string_view text, std::size_t at) {
  // `digits` are the allowed second hex digits: D800-DBFF is a high surrogate, and DC00-DFFF a low one.
  const auto is_surrogate = [&](std::size_t start, std::string_view digits) {
    const std::string_view escape = text.substr(std::min(start, text.size()), kEscapeSize);
    return escape.size() == kEscapeSize && escape.starts_with("\\u") && lower(escape).starts_with("\\ud") &&
           contains(digits, lower(escape.substr(3, 1)));
  };
  while ((at = text.find('\\', at)) != std::string_view::npos) {
    const bool is_pair = is_surrogate(at, "89ab") && is_surrogate(at + kEscapeSize, "cdef");
    if (!is_pair && is_surrogate(at, "89abcdef")) break;
    at += is_pair ? 2 * kEscapeSize : 2;
  }
  return at;
}

template <typename Tree>
Tree parse_as(std::string_view text, std::size_t most_keys) {
  const std::optional<std::string> respelled = as_strict_json(text, most_keys);
  try {
    return Tree::parse(respelled ? std::string_view(*respelled) : text);
  } catch (const Json::exception& problem) {
    fail("{}", json_problem(problem));
  }
}

}  // namespace

std::size_t skip_json_string(std::string_view text, std::size_t quote) {
  for (std::size_t at = quote; (at = text.find('"', at + 1)) != std::string_view::npos;) {
    const std::size_t backslashes = at - 1 - text.find_last_not_of('\\', at - 1);
    if (backslashes % 2 == 0) return at + 1;
  }
  return text.size();
}

double number_in(const Json& value) {
  if (value.is_number()) return value.get<double>();
  const std::string text = text_in(value);
  return text == "inf" ? kInfinity : text == "-inf" ? -kInfinity : kNan;
}

std::string text_in(const Json& value, std::string_view otherwise) {
  return value.is_string() ? value.get<std::string>() : std::string(otherwise);
}

const Json& member(const Json& object, std::string_view key) {
  static const Json kNull;
  if (!object.is_object()) return kNull;
  for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
    if (name == key) return value;
  }
  return kNull;
}

std::optional<std::string> as_strict_json(std::string_view text, std::size_t most_keys,
                                          std::vector<std::string_view>* long_strings) {
  std::string result;
  std::size_t copied = 0;
  const auto respell = [&](std::size_t at, std::string_view word, std::string_view spelling) {
    if (at < copied || !text.substr(at).starts_with(word)) return;
    result.append(text.substr(copied, at - copied)).append(spelling);
    copied = at + word.size();
  };

  // The depth is limited because the JSON library copies and prints recursively, though it parses without
  // recursion.
  std::vector<std::size_t> keys_by_level = {0};
  for (std::size_t at = 0; at < text.size(); ++at) {
    switch (text[at]) {
      case '"': {
        const std::size_t end = skip_json_string(text, at);
        if (long_strings != nullptr && end - at >= kLongString) {
          respell(at, long_strings->emplace_back(text.substr(at, end - at)), R"("\u0000)");
          result.append(std::to_string(long_strings->size() - 1)).push_back('"');
        } else {
          for (; (at = find_lone_surrogate(text.substr(0, end), at)) < end; at += kEscapeSize)
            respell(at, text.substr(at, kEscapeSize), "\\ufffd");
        }
        at = end - 1;
        break;
      }
      case 'N': respell(at, "NaN", "null"); break;
      case 'I': respell(at, "Infinity", R"("inf")"); break;
      case '-': respell(at, "-Infinity", R"("-inf")"); break;
      case '[':
      case '{':
        if (keys_by_level.size() > limits::kNesting)
          fail("JSON nested deeper than the limit of {} levels", limits::kNesting);
        keys_by_level.push_back(0);
        break;
      case ']':
      case '}': keys_by_level.resize(std::max<std::size_t>(keys_by_level.size() - 1, 1)); break;
      case ':':
        if (++keys_by_level.back() > most_keys)
          fail("a JSON object has more keys than the limit of {}", most_keys);
        break;
      default: break;
    }
  }
  if (copied == 0) return std::nullopt;
  return std::move(result.append(text.substr(copied)));
}

Json parse_json(std::string_view text) { return parse_as<Json>(text, limits::kObjectKeys); }
SortedJson parse_sorted_json(std::string_view text) { return parse_as<SortedJson>(text, text.size()); }

std::optional<Json> try_parse_json(std::string_view text) {
  try {
    return parse_json(text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string json_problem(const std::exception& problem) {
  std::string_view message = before(problem.what(), "; last read");
  if (const std::size_t end = message.find("] "); end != std::string_view::npos)
    message.remove_prefix(end + 2);
  if (consume(message, "parse error at ")) return fmt::format("bad JSON at {}", message);
  return fmt::format("bad JSON: {}", message.substr(0, 100));
}

std::string json_text(const Json& value) {
  std::string text = value.dump(-1, ' ', false, Json::error_handler_t::replace);
  if (is_plain_ascii(text)) return text;
  std::string safe;
  for (std::string_view rest = text; !rest.empty();) {
    const char32_t code = take_code_point(rest);
    if (is_control(code)) {
      safe += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(code));
    } else {
      append_utf8(safe, code);
    }
  }
  return safe;
}

}  // namespace etinspect
