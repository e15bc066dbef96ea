// The calls that take `char` take UTF-8, and so do `argv` and the standard library: the program's manifest,
// cli/package/windows.manifest, asks for that.

#define WIN32_LEAN_AND_MEAN
#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "base/os/system.h"

namespace etinspect::os {
namespace {

HANDLE handle_of(Stream stream) {
  return ::GetStdHandle(stream == Stream::kOutput ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

/// Only the last part of a path may have wildcards.
std::vector<std::string> files_matching(const std::string& pattern) {
  const std::string folder = pattern.substr(0, pattern.find_last_of("/\\:") + 1);
  if (pattern.find_first_of("*?", folder.size()) == std::string::npos) return {};
  WIN32_FIND_DATAA entry{};
  HANDLE search = ::FindFirstFileA(pattern.c_str(), &entry);
  if (search == INVALID_HANDLE_VALUE) return {};
  std::vector<std::string> paths;
  do {
    if (entry.cFileName[0] != '.') paths.push_back(folder + entry.cFileName);
  } while (::FindNextFileA(search, &entry));
  ::FindClose(search);
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

void prepare_process() {
  for (std::FILE* stream : {stdin, stdout, stderr}) ::_setmode(::_fileno(stream), _O_BINARY);
  // A console's stream has no buffer otherwise, and may get the bytes of one character in several writes.
  std::setvbuf(stdout, nullptr, _IOFBF, 1 << 16);
  for (const Stream stream : {Stream::kOutput, Stream::kError}) {
    if (DWORD mode = 0; ::GetConsoleMode(handle_of(stream), &mode))
      ::SetConsoleMode(handle_of(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
  // The code page belongs to the console, which outlives this process.
  static const UINT code_page = ::GetConsoleOutputCP();
  ::SetConsoleOutputCP(CP_UTF8);
  std::atexit([] {
    std::fflush(nullptr);
    ::SetConsoleOutputCP(code_page);
  });
}

bool is_terminal(Stream stream) {
  DWORD mode = 0;
  return ::GetConsoleMode(handle_of(stream), &mode) && (mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

std::optional<std::size_t> terminal_width() {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (!::GetConsoleScreenBufferInfo(handle_of(Stream::kOutput), &screen)) return std::nullopt;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

// Windows does not let a mapped file be truncated, so `name` is not needed for an error message.
Mapping map_file(std::FILE* file, std::string_view /*name*/) {
  const auto handle = reinterpret_cast<HANDLE>(::_get_osfhandle(::_fileno(file)));
  LARGE_INTEGER size{};
  if (::GetFileType(handle) != FILE_TYPE_DISK || !::GetFileSizeEx(handle, &size)) return {};
  HANDLE section = ::CreateFileMappingA(handle, nullptr, PAGE_READONLY, 0, 0, nullptr);
  if (section == nullptr) return {};
  const void* start = ::MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0);
  ::CloseHandle(section);
  if (start == nullptr) return {};
  return {std::shared_ptr<const void>(start, ::UnmapViewOfFile), static_cast<std::size_t>(size.QuadPart)};
}

void release_pages(std::string_view mapped) {
  // Unlocking pages that are not locked takes them out of the working set.
  ::VirtualUnlock(const_cast<char*>(mapped.data()), mapped.size());
}

bool names_stream(std::string_view path) {
  const std::string name(path);
  return ::_stricmp(name.c_str(), "NUL") == 0 || ::_stricmp(name.c_str(), "CON") == 0 ||
         name.starts_with(R"(\\.\)");
}

Lock lock_for_update(const std::string& path) {
  // Nobody else can open this file while it is open, and it goes away when it is closed.
  const std::string name = path + ".lock";
  constexpr DWORD kPauseMs = 20;
  constexpr int kMostDenials = 50;
  for (int denials = 0;; ::Sleep(kPauseMs)) {
    HANDLE file = ::CreateFileA(name.c_str(), GENERIC_WRITE, 0, nullptr, OPEN_ALWAYS,
                                FILE_FLAG_DELETE_ON_CLOSE, nullptr);
    if (file != INVALID_HANDLE_VALUE) return {file, ::CloseHandle};
    // Access is also denied for a moment while the last holder's file is being deleted.
    const DWORD cause = ::GetLastError();
    if (cause != ERROR_SHARING_VIOLATION && (cause != ERROR_ACCESS_DENIED || ++denials > kMostDenials))
      fail("cannot be written: its folder is missing or read-only");
  }
}

std::vector<std::string> expand_wildcards(const std::vector<std::string>& paths) {
  std::vector<std::string> expanded;
  for (const std::string& path : paths) {
    const std::vector<std::string> matches = files_matching(path);
    if (matches.empty()) expanded.push_back(path);
    expanded.insert(expanded.end(), matches.begin(), matches.end());
  }
  return expanded;
}

}  // namespace etinspect::os
