#define WIN32_LEAN_AND_MEAN
#include <process.h>
#include <windows.h>

#include <cerrno>
#include <cstring>
#include <string_view>

#include "base/error.h"
#include "base/os/launch.h"

namespace etinspect::os {
namespace {

/// Quotes one argument. A Windows process gets its command line as one string, and splits it itself.
/// Backslashes are special there only before a quote.
std::string quoted_argument(std::string_view argument) {
  std::string result = "\"";
  std::size_t backslashes = 0;
  for (const char c : argument) {
    if (c == '"') result.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    result += c;
  }
  return result.append(backslashes, '\\') + '"';
}

BOOL WINAPI leave_to_child(DWORD /*event*/) { return TRUE; }

}  // namespace

std::optional<std::string> own_executable() {
  std::string path(1 << 15, '\0');
  const DWORD length = ::GetModuleFileNameA(nullptr, path.data(), static_cast<DWORD>(path.size()));
  if (length == 0 || length == path.size()) return std::nullopt;
  return path.substr(0, length);
}

std::optional<int> hand_over_to(const std::string& program, const std::vector<std::string>& arguments) {
  std::vector<std::string> words = {quoted_argument(program)};
  for (const std::string& argument : arguments) words.push_back(quoted_argument(argument));
  std::vector<const char*> pointers;
  for (const std::string& word : words) pointers.push_back(word.c_str());
  pointers.push_back(nullptr);
  // Ctrl-C reaches both processes, and this one must wait until the other has cleaned up.
  ::SetConsoleCtrlHandler(leave_to_child, TRUE);
  errno = 0;
  const auto status = static_cast<int>(::_spawnvp(_P_WAIT, program.c_str(), pointers.data()));
  if (status != -1 || errno == 0) return status;
  if (errno != ENOENT) fail("{}: cannot be run: {}", program, std::strerror(errno));
  return std::nullopt;
}

}  // namespace etinspect::os
