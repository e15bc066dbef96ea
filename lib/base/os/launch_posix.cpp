#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <system_error>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include "base/error.h"
#include "base/os/launch.h"

namespace etinspect::os {

std::optional<std::string> own_executable() {
#ifdef __APPLE__
  std::array<char, 4096> buffer{};
  auto size = static_cast<std::uint32_t>(buffer.size());
  if (::_NSGetExecutablePath(buffer.data(), &size) != 0) return std::nullopt;
  const char* link = buffer.data();
#else
  const char* link = "/proc/self/exe";
#endif
  std::error_code problem;
  const std::filesystem::path path = std::filesystem::canonical(link, problem);
  if (problem) return std::nullopt;
  return path.string();
}

std::optional<int> hand_over_to(const std::string& program, const std::vector<std::string>& arguments) {
  std::vector<std::string> words = {program};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  ::execvp(program.c_str(), pointers.data());
  if (errno != ENOENT && errno != ENOTDIR) fail("{}: cannot be run: {}", program, std::strerror(errno));
  return std::nullopt;
}

}  // namespace etinspect::os
