#pragma once

#include <string>
#include <string_view>

namespace etinspect {

/// A checksum at the end of a text output. It shows that `inspect` wrote the file and that nobody has edited
/// it since, so that replacing it loses nothing. Whitespace is not counted, since Git and formatters change
/// it.
struct Signature {
  /// The text before and after the checksum.
  std::string_view opening;
  std::string_view closing;

  [[nodiscard]] std::string signed_text(std::string text) const;
  [[nodiscard]] bool is_valid_in(std::string_view file) const;
};

inline constexpr Signature kTableSignature = {"\nWritten by inspect, checksum ", "\n"};
inline constexpr Signature kMarkdownSignature = {"<!-- Written by inspect, checksum ", " -->\n"};
/// The last member of a JSON object, and its closing brace.
inline constexpr Signature kJsonSignature = {R"(, "checksum": ")", "\"}\n"};

/// What binary outputs have as the comment of their zip or gzip container.
inline constexpr std::string_view kContainerComment = "Written by inspect";

}  // namespace etinspect
