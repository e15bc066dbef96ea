#include "base/bytes.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <istream>
#include <system_error>

#include "base/error.h"
#include "base/text.h"

namespace etinspect {
namespace {

constexpr std::size_t kChunk = 1 << 16;

[[noreturn]] void fail_with_errno() { fail("{}", lower(std::generic_category().message(errno))); }

class Descriptor {
 public:
  explicit Descriptor(const std::string& path) : number_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (number_ < 0) fail_with_errno();
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { ::close(number_); }
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

template <typename ReadSome>
std::string read_to_end(ReadSome read_some) {
  std::string content;
  for (std::size_t got = 1; got > 0;) {
    const std::size_t size = content.size();
    content.resize(size + kChunk);
    got = read_some(content.data() + size);
    content.resize(size + got);
  }
  return content;
}

}  // namespace

Bytes::Bytes(std::string content) {
  auto owned = std::make_shared<const std::string>(std::move(content));
  view_ = *owned;
  owner_ = std::move(owned);
}

Bytes Bytes::of_file(const std::string& path) {
  const Descriptor file(path);
  struct stat status {};
  if (::fstat(file.number(), &status) != 0) fail_with_errno();
  if (S_ISREG(status.st_mode) && status.st_size > 0) {
    const auto size = static_cast<std::size_t>(status.st_size);
    if (void* at = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0); at != MAP_FAILED) {
      Bytes bytes;
      bytes.owner_ = std::shared_ptr<void>(at, [size](void* start) { ::munmap(start, size); });
      bytes.view_ = {static_cast<const char*>(at), size};
      bytes.mapped_ = true;
      return bytes;
    }
  }
  return Bytes(read_to_end([&](char* into) {
    const ssize_t got = ::read(file.number(), into, kChunk);
    if (got < 0) fail_with_errno();
    return static_cast<std::size_t>(got);
  }));
}

Bytes Bytes::of_stream(std::istream& stream) {
  return Bytes(read_to_end([&](char* into) {
    stream.read(into, kChunk);
    if (stream.bad()) fail("cannot be read");
    return static_cast<std::size_t>(stream.gcount());
  }));
}

Bytes Bytes::borrowing(std::string_view view) {
  Bytes bytes;
  bytes.view_ = view;
  return bytes;
}

Bytes Bytes::slice(std::size_t offset, std::size_t length) const {
  Bytes part = *this;
  part.view_ = view_.substr(offset, length);
  return part;
}

void Bytes::release_pages() const {
  if (!mapped_) return;
  const auto page = static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(view_.data()) % page;
  ::madvise(const_cast<char*>(view_.data() - into_page), view_.size() + into_page, MADV_DONTNEED);
}

std::string_view ByteReader::take(std::size_t count) {
  if (count > remaining()) fail("truncated: at least {} missing", counted(count - remaining(), "byte"));
  position_ += count;
  return bytes_.view().substr(position_ - count, count);
}

Bytes ByteReader::take_bytes(std::size_t count) {
  take(count);
  return bytes_.slice(position_ - count, count);
}

std::string_view ByteReader::take_line() {
  const std::string_view line = take(before(bytes_.view().substr(position_), "\n").size());
  take(1);
  return line;
}

}  // namespace etinspect
