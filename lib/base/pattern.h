#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace etinspect {

/// A regular expression in Perl's dialect, over UTF-8.
class Pattern {
 public:
  explicit Pattern(const std::string& source);

  /// Fails, instead of hanging, on the rare pattern that takes too many steps.
  [[nodiscard]] bool found_in(std::string_view text) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace etinspect
