#include <fcntl.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <mutex>
#include <system_error>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/error.h"
#include "base/os/system.h"
#include "base/text.h"

namespace etinspect::os {
namespace {

/// One mapped file. Reading a page that the file no longer has raises SIGBUS, whose handler finds it here.
struct MappedFile {
  const char* start;
  std::size_t size;
  std::string message;
};

/// Linux allows a process 65,530 mappings by default, and the heap and the threads need some of them.
constexpr std::size_t kMostMappedFiles = 60'000;

/// A signal handler must not take a lock, so the mapped files are in a plain array of atomic pointers.
std::array<std::atomic<const MappedFile*>, kMostMappedFiles> mapped_files;

/// Hands out the positions in `mapped_files`.
class MappingSlots {
 public:
  std::optional<std::size_t> take() {
    const std::lock_guard lock(mutex_);
    if (freed_.empty()) return used_ < kMostMappedFiles ? std::optional(used_++) : std::nullopt;
    const std::size_t slot = freed_.back();
    freed_.pop_back();
    return slot;
  }

  void give_back(std::size_t slot) {
    const std::lock_guard lock(mutex_);
    freed_.push_back(slot);
  }

 private:
  std::mutex mutex_;
  std::size_t used_ = 0;
  std::vector<std::size_t> freed_;
};

void report_lost_page(int signal, siginfo_t* fault, void* /*context*/) {
  static std::atomic<bool> is_reported = false;
  const auto address = reinterpret_cast<std::uintptr_t>(fault->si_addr);
  for (const std::atomic<const MappedFile*>& slot : mapped_files) {
    const MappedFile* file = slot;
    if (file == nullptr || address - reinterpret_cast<std::uintptr_t>(file->start) >= file->size) continue;
    // Several threads can fault on the same file. The first one reports it and ends the process.
    while (is_reported.exchange(true)) ::pause();
    [[maybe_unused]] const auto written = ::write(STDERR_FILENO, file->message.data(), file->message.size());
    ::_exit(2);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void prepare_process() {
  // `inspect ... | head` ends quietly even under a parent that ignores the signal.
  std::signal(SIGPIPE, SIG_DFL);
  // A file size limit is then a failed write, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  struct sigaction on_lost_page {};
  on_lost_page.sa_sigaction = report_lost_page;
  on_lost_page.sa_flags = SA_SIGINFO;
  ::sigaction(SIGBUS, &on_lost_page, nullptr);
#ifdef __GLIBC__
  // The process is short-lived, so the heap may grow in large steps and need never shrink.
  ::mallopt(M_TOP_PAD, 16 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 256 << 20);
  // Blocks up to this size come from the heap, so that their pages are reused without new page faults.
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

Mapping map_file(std::FILE* file, std::string_view name) {
  static const auto kSlots = std::make_shared<MappingSlots>();
  struct stat status {};
  if (::fstat(::fileno(file), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return {};
  const std::optional<std::size_t> slot = kSlots->take();
  if (!slot) return {};
  const auto size = static_cast<std::size_t>(status.st_size);
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, ::fileno(file), 0);
  if (start == MAP_FAILED) {
    kSlots->give_back(*slot);
    return {};
  }
  std::string message = "inspect: " + printable(name) +
                        ": shrank while it was being read, or its disk failed; is it still being written?\n";
  const auto entry = std::make_shared<const MappedFile>(
      MappedFile{static_cast<const char*>(start), size, std::move(message)});
  mapped_files[*slot] = entry.get();
  const auto unmap = [entry, slots = kSlots, position = *slot](void* mapped) {
    mapped_files[position] = nullptr;
    ::munmap(mapped, entry->size);
    slots->give_back(position);
  };
  return {std::shared_ptr<void>(start, unmap), size};
}

void release_pages(std::string_view mapped) {
  const auto page = static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(mapped.data()) % page;
  ::madvise(const_cast<char*>(mapped.data() - into_page), mapped.size() + into_page, MADV_DONTNEED);
}

bool names_stream(std::string_view path) {
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
}

Lock lock_for_update(const std::string& path) {
  // The lock is on the folder, since the file is replaced by another, and a lock file would be left behind.
  const int folder = ::open(path.substr(0, path.rfind('/') + 1).c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) fail("cannot be written: {}", lower(std::generic_category().message(errno)));
  const std::shared_ptr<const int> lock(new int(folder), [](const int* descriptor) {
    ::close(*descriptor);
    delete descriptor;
  });
  while (::flock(folder, LOCK_EX) != 0) {
    if (errno != EINTR) fail("cannot be locked: {}", lower(std::generic_category().message(errno)));
  }
  return lock;
}

std::vector<std::string> expand_wildcards(const std::vector<std::string>& paths) { return paths; }

}  // namespace etinspect::os
