#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/os.h"

namespace etinspect::os {

void prepare_process() {
  // `inspect ... | head` ends quietly even under a parent that ignores the signal.
  std::signal(SIGPIPE, SIG_DFL);
  // A file size limit is then a failed write, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
#ifdef __GLIBC__
  // The process is short-lived, so the heap may grow in large steps and need never shrink.
  ::mallopt(M_TOP_PAD, 16 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 256 << 20);
  // What a large vector frees is then used again, where a mapping of its own would be given back.
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_MXFAST, 0);
#endif
}

bool is_terminal(Stream stream) {
  return ::isatty(stream == Stream::kOutput ? STDOUT_FILENO : STDERR_FILENO) != 0;
}

std::optional<std::size_t> terminal_width() {
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return std::nullopt;
  return size.ws_col;
}

Mapping map_file(std::FILE* file) {
  struct stat status {};
  if (::fstat(::fileno(file), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return {};
  const auto size = static_cast<std::size_t>(status.st_size);
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, ::fileno(file), 0);
  if (start == MAP_FAILED) return {};
  return {std::shared_ptr<void>(start, [size](void* mapped) { ::munmap(mapped, size); }), size};
}

void release_pages(std::string_view mapped) {
  const auto page = static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(mapped.data()) % page;
  ::madvise(const_cast<char*>(mapped.data() - into_page), mapped.size() + into_page, MADV_DONTNEED);
}

bool names_stream(std::string_view path) {
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
}

std::vector<std::string> expand_wildcards(const std::vector<std::string>& paths) { return paths; }

}  // namespace etinspect::os
