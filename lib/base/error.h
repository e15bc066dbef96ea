#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace etinspect {

/// Unusable input, bad usage or a failed write. Caught once, in `cli`, and shown as one line.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

/// Runs `work`, putting `place` (a file, an entry, an option) in front of any error.
template <typename Work>
decltype(auto) within(std::string_view place, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const Error& error) {
    fail("{}: {}", place, error.what());
  }
}

}  // namespace etinspect
