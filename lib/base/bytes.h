#pragma once

#include <bit>
#include <cstring>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace etinspect {

static_assert(std::endian::native == std::endian::little, "the readers assume a little-endian host");

/// A file mapping or a decoded buffer. Copies and slices share it and keep it alive.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(std::string content);

  /// Maps a regular file, and reads any other kind as a stream. Errors do not name the file.
  static Bytes of_file(const std::string& path);
  /// Fails past 1 GiB.
  static Bytes of_stream(std::istream& stream);
  /// Wraps `view` without owning it, so its memory must outlive every copy of the result.
  static Bytes borrowing(std::string_view view);

  [[nodiscard]] std::string_view view() const { return view_; }
  [[nodiscard]] std::size_t size() const { return view_.size(); }
  [[nodiscard]] Bytes slice(std::size_t offset, std::size_t length = std::string_view::npos) const;

  /// Lets the operating system drop a mapped file's pages from memory. The bytes stay valid: a page is read
  /// from the file again when it is next touched.
  void release_pages() const;

 private:
  /// `read_some(into, most)` returns how many bytes it wrote, and 0 at the end.
  template <typename ReadSome>
  static Bytes read_to_end(ReadSome read_some);

  std::shared_ptr<const void> owner_;
  std::string_view view_;
  bool mapped_ = false;
};

/// The paths of a folder's files, sorted by name, without hidden ones.
std::vector<std::string> files_in(const std::string& folder);
/// The paths of a folder's broken symbolic links, sorted by name, without hidden ones.
std::vector<std::string> dangling_links_in(const std::string& folder);

/// The caller has checked that `at` has room for a `Number`.
template <typename Number>
Number load_unaligned(const char* at) {
  Number value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

/// Reads bytes in order. A read past the end throws a "truncated" error.
class ByteReader {
 public:
  explicit ByteReader(Bytes bytes) : bytes_(std::move(bytes)) {}

  std::string_view take(std::size_t count);
  Bytes take_bytes(std::size_t count);
  /// Up to the next line feed, which is dropped.
  std::string_view take_line();
  template <typename Number>
  Number take_number() {
    return load_unaligned<Number>(take(sizeof(Number)).data());
  }
  [[nodiscard]] std::size_t remaining() const { return bytes_.size() - position_; }

 private:
  Bytes bytes_;
  std::size_t position_ = 0;
};

}  // namespace etinspect
