#include "base/bytes.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <istream>
#include <system_error>

#include "base/error.h"
#include "base/os.h"
#include "base/text.h"

namespace etinspect {
namespace {

constexpr std::size_t kChunk = 1 << 16;

[[noreturn]] void fail_with_errno() { fail("{}", lower(std::generic_category().message(errno))); }

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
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
  // Windows would say that permission is denied.
  if (std::error_code missing; std::filesystem::is_directory(path, missing)) fail("is a directory");
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rb"));
  if (!file) fail_with_errno();
  if (os::Mapping mapping = os::map_file(file.get()); mapping.start) {
    Bytes bytes;
    bytes.view_ = {static_cast<const char*>(mapping.start.get()), mapping.size};
    bytes.owner_ = std::move(mapping.start);
    bytes.mapped_ = true;
    return bytes;
  }
  return Bytes(read_to_end([&](char* into) {
    const std::size_t got = std::feof(file.get()) != 0 ? 0 : std::fread(into, 1, kChunk, file.get());
    if (std::ferror(file.get()) != 0) fail_with_errno();
    return got;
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
  if (mapped_) os::release_pages(view_);
}

std::vector<std::string> files_in(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code problem;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder, problem)) {
    std::error_code broken_link;
    if (entry.is_regular_file(broken_link) && !entry.path().filename().string().starts_with('.'))
      paths.push_back(entry.path().generic_string());
  }
  if (problem) fail("{}: {}", folder, lower(problem.message()));
  std::ranges::sort(paths);
  return paths;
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
