#include "base/bytes.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <istream>
#include <system_error>

#include "base/error.h"
#include "base/os/system.h"
#include "base/text.h"

namespace etinspect {
namespace {

/// Standard input and pipes cannot be mapped, so they are held in memory.
constexpr std::size_t kPipeBytes = 1ULL << 30;

[[noreturn]] void fail_with_errno() { fail("{}", lower(std::generic_category().message(errno))); }

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

struct FreeBlock {
  void operator()(char* block) const { std::free(block); }
};

template <typename Test>
std::vector<std::string> entries_in(const std::string& folder, Test is_wanted) {
  std::vector<std::string> paths;
  std::error_code problem;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder, problem)) {
    if (is_wanted(entry) && !entry.path().filename().string().starts_with('.'))
      paths.push_back(entry.path().generic_string());
  }
  if (problem) fail("{}: {}", folder, lower(problem.message()));
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

template <typename ReadSome>
Bytes Bytes::read_to_end(ReadSome read_some) {
  constexpr std::size_t kFirstCapacity = 1 << 16;
  constexpr std::string_view kRemedy = "save it to a file and name that, which has no such limit";
  // `realloc` grows a large block by remapping its pages, where a string would hold two copies for a moment.
  std::unique_ptr<char, FreeBlock> block;
  std::size_t size = 0;
  const auto resize_block = [&](std::size_t bytes) {
    char* const old = block.release();
    auto* const resized = static_cast<char*>(std::realloc(old, bytes));
    block.reset(resized != nullptr ? resized : old);
    if (resized == nullptr)
      fail("filled the memory after {} MiB, before the limit of {} MiB for a pipe; {}", size >> 20U,
           kPipeBytes >> 20U, kRemedy);
  };
  for (std::size_t capacity = 0, got = 1; got > 0; size += got) {
    if (size > kPipeBytes)
      fail("is longer than the limit of {} MiB for a pipe; {}", kPipeBytes >> 20U, kRemedy);
    if (size == capacity) {
      capacity = std::clamp(2 * capacity, kFirstCapacity, kPipeBytes + 1);
      resize_block(capacity);
    }
    got = read_some(block.get() + size, capacity - size);
  }
  resize_block(std::max<std::size_t>(size, 1));
  Bytes bytes;
  bytes.view_ = {block.get(), size};
  bytes.owner_ = std::move(block);
  return bytes;
}

Bytes::Bytes(std::string content) {
  auto owned = std::make_shared<const std::string>(std::move(content));
  view_ = *owned;
  owner_ = std::move(owned);
}

Bytes Bytes::of_file(const std::string& path) {
  // Check for a directory first: on Windows, `fopen` would only report "permission denied".
  if (std::error_code missing; std::filesystem::is_directory(path, missing)) fail("is a directory");
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rb"));
  if (!file) fail_with_errno();
  if (os::Mapping mapping = os::map_file(file.get(), path); mapping.start) {
    Bytes bytes;
    bytes.view_ = {static_cast<const char*>(mapping.start.get()), mapping.size};
    bytes.owner_ = std::move(mapping.start);
    bytes.mapped_ = true;
    return bytes;
  }
  return read_to_end([&](char* into, std::size_t most) {
    const std::size_t got = std::feof(file.get()) != 0 ? 0 : std::fread(into, 1, most, file.get());
    if (std::ferror(file.get()) != 0) fail_with_errno();
    return got;
  });
}

Bytes Bytes::of_stream(std::istream& stream) {
  return read_to_end([&](char* into, std::size_t most) {
    stream.read(into, static_cast<std::streamsize>(most));
    if (stream.bad()) fail("cannot be read");
    return static_cast<std::size_t>(stream.gcount());
  });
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
  if (mapped_) os::release_pages(view_);
}

std::vector<std::string> files_in(const std::string& folder) {
  return entries_in(folder, [](const std::filesystem::directory_entry& entry) {
    std::error_code dangling;
    return entry.is_regular_file(dangling);
  });
}

std::vector<std::string> dangling_links_in(const std::string& folder) {
  return entries_in(folder, [](const std::filesystem::directory_entry& entry) {
    std::error_code dangling;
    return entry.is_symlink(dangling) && !entry.exists(dangling);
  });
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
