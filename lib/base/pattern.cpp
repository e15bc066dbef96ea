#include "base/pattern.h"

#include <pcre2.h>

#include <array>

#include "base/error.h"
#include "base/text.h"

namespace etinspect {
namespace {

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

PCRE2_SPTR units_of(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

}  // namespace

struct Pattern::Compiled {
  std::string source;
  Owned<pcre2_code> code{nullptr, pcre2_code_free};
  Owned<pcre2_match_context> limits{pcre2_match_context_create(nullptr), pcre2_match_context_free};
};

Pattern::Pattern(const std::string& source) {
  constexpr std::uint32_t kMostSteps = 100'000;
  // The last three make `$`, `\u00e9` and `[^]` mean what they do in JavaScript.
  constexpr std::uint32_t kOptions =
      PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_BSUX | PCRE2_ALLOW_EMPTY_CLASS;
  Compiled compiled{source};
  int problem = 0;
  PCRE2_SIZE offset = 0;
  compiled.code.reset(pcre2_compile(units_of(source), source.size(), kOptions, &problem, &offset, nullptr));
  if (!compiled.code) {
    std::array<PCRE2_UCHAR, 256> cause{};
    pcre2_get_error_message(problem, cause.data(), cause.size());
    fail("'{}' is not a regular expression that can be used: {}{}", source,
         reinterpret_cast<const char*>(cause.data()),
         problem == PCRE2_ERROR_PATTERN_TOO_LARGE ? "" : "; put a backslash before a literal sign");
  }
  pcre2_set_match_limit(compiled.limits.get(), kMostSteps);
  compiled_ = std::make_shared<const Compiled>(std::move(compiled));
}

bool Pattern::found_in(std::string_view text) const {
  const std::string valid = valid_utf8(text);
  const Owned<pcre2_match_data> match(pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  const auto& [source, code, limits] = *compiled_;
  int status = pcre2_match(code.get(), units_of(valid), valid.size(), 0, 0, match.get(), limits.get());
  if (status == PCRE2_ERROR_MATCHLIMIT) {
    // Backtracking takes exponential time on a pattern such as `(\w+\.?)+`. PCRE2's DFA matcher does not, but
    // it lacks back-references, so it is only the fallback.
    std::vector<int> states(4096);
    status = pcre2_dfa_match(code.get(), units_of(valid), valid.size(), 0, PCRE2_DFA_SHORTEST, match.get(),
                             limits.get(), states.data(), states.size());
  }
  if (status < PCRE2_ERROR_NOMATCH)
    fail("'{}' takes too many steps to match; avoid a repeat inside a repeat", source);
  return status >= 0;
}

}  // namespace etinspect
