#include "format/signature.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <iterator>

namespace etinspect {
namespace {

constexpr std::size_t kChecksumDigits = 8;

std::string without_whitespace(std::string_view text) {
  std::string kept;
  std::ranges::copy_if(text, std::back_inserter(kept),
                       [](char c) { return c != ' ' && c != '\t' && c != '\r' && c != '\n'; });
  return kept;
}

std::string checksum_of(std::string_view text) {
  return fmt::format("{:0{}x}", crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()),
                     kChecksumDigits);
}

}  // namespace

std::string Signature::signed_text(std::string text) const {
  const std::string checksum = checksum_of(without_whitespace(text));
  text.append(opening).append(checksum).append(closing);
  return text;
}

bool Signature::is_valid_in(std::string_view file) const {
  // The file may be a large recording, so its end is looked at first.
  constexpr std::size_t kEnd = 256;
  const std::string before_digits = without_whitespace(opening);
  const std::string after_digits = without_whitespace(closing);
  const std::size_t length = before_digits.size() + kChecksumDigits + after_digits.size();
  const std::string end = without_whitespace(file.substr(file.size() - std::min(file.size(), kEnd)));
  if (end.size() < length || !end.substr(end.size() - length).starts_with(before_digits)) return false;
  const std::string text = without_whitespace(file);
  const std::string_view body = std::string_view(text).substr(0, text.size() - length);
  return text.ends_with(before_digits + checksum_of(body) + after_digits);
}

}  // namespace etinspect
