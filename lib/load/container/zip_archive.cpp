#include "load/container/zip_archive.h"

#include <unzip.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "load/container/encodings.h"

namespace etinspect {
namespace {

struct Extent {
  std::uint64_t size = 0;
  std::uint64_t stored_size = 0;
  std::uint64_t header_offset = 0;
};

/// An entry's offset and sizes. They are read by hand because minizip 1.1, which Debian ships, overlooks the
/// Zip64 field on 64-bit systems.
Extent extent_of(const Bytes& directory_record, const unz_file_info64& entry) {
  constexpr std::size_t kSizesAt = 20;
  constexpr std::size_t kSizesToOffset = 14;
  constexpr std::uint16_t kZip64Field = 1;
  ByteReader record(directory_record);
  if (!record.take(kSizesAt).starts_with("PK\1\2"))
    fail("its zip header is damaged, perhaps by a copy in text mode");
  Extent extent;
  extent.stored_size = record.take_number<std::uint32_t>();
  extent.size = record.take_number<std::uint32_t>();
  record.take(kSizesToOffset);
  extent.header_offset = record.take_number<std::uint32_t>();
  record.take(entry.size_filename);
  for (ByteReader fields(record.take_bytes(entry.size_file_extra)); fields.remaining() >= 4;) {
    const auto id = fields.take_number<std::uint16_t>();
    ByteReader field(fields.take_bytes(fields.take_number<std::uint16_t>()));
    for (std::uint64_t* number : {&extent.size, &extent.stored_size, &extent.header_offset}) {
      if (id == kZip64Field && *number == UINT32_MAX) *number = field.take_number<std::uint64_t>();
    }
  }
  return extent;
}

Bytes stored_bytes(const Bytes& archive, const Extent& extent) {
  constexpr std::size_t kLengthsAt = 26;
  ByteReader reader(archive);
  reader.take(extent.header_offset);
  if (!reader.take(kLengthsAt).starts_with("PK\3\4"))
    fail("its zip header is damaged, perhaps by a copy in text mode");
  const std::size_t name_length = reader.take_number<std::uint16_t>();
  reader.take(name_length + reader.take_number<std::uint16_t>());
  return reader.take_bytes(extent.stored_size);
}

/// The entry's name, normalised. Empty for a folder, and for the extra entries that macOS's Finder adds.
std::string file_name_of(std::string entry) {
  std::ranges::replace(entry, '\\', '/');
  std::string_view name = entry;
  while (consume(name, "./") || consume(name, "/")) {
  }
  const std::string_view leaf = after_last(name, "/");
  const bool is_finders = name.starts_with("__MACOSX/") || leaf.starts_with("._") || leaf == ".DS_Store";
  return leaf.empty() || is_finders ? "" : std::string(name);
}

}  // namespace

ZipArchive::ZipArchive(Bytes bytes, std::string_view landmark)
    : cursor_(new Cursor{std::move(bytes)}), handle_(nullptr, unzClose) {
  zlib_filefunc64_def io{};
  io.opaque = cursor_.get();
  io.zopen64_file = [](void* cursor, const void*, int) { return cursor; };
  io.zread_file = [](void*, void* stream, void* into, uLong count) -> uLong {
    auto& cursor = *static_cast<Cursor*>(stream);
    const std::size_t copied = cursor.bytes.view().copy(static_cast<char*>(into), count, cursor.at);
    cursor.at += copied;
    return static_cast<uLong>(copied);
  };
  io.ztell64_file = [](void*, void* stream) -> ZPOS64_T { return static_cast<Cursor*>(stream)->at; };
  io.zseek64_file = [](void*, void* stream, ZPOS64_T offset, int origin) -> long {
    auto& cursor = *static_cast<Cursor*>(stream);
    if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += cursor.at;
    if (origin == ZLIB_FILEFUNC_SEEK_END) offset += cursor.bytes.size();
    if (offset > cursor.bytes.size()) return -1;
    cursor.at = offset;
    return 0;
  };
  io.zclose_file = [](void*, void*) { return 0; };
  io.zerror_file = [](void*, void*) { return 0; };
  handle_.reset(unzOpen2_64("", &io));
  if (!handle_) fail("truncated or damaged: the zip directory at its end is missing");

  unz_global_info64 global{};
  if (unzGetGlobalInfo64(handle_.get(), &global) != UNZ_OK || global.number_entry == 0) return;
  // Left uninitialized, since zeroing 64 KiB would touch pages that short names never use.
  std::array<char, UINT16_MAX> name;
  for (int status = unzGoToFirstFile(handle_.get()); status != UNZ_END_OF_LIST_OF_FILE;
       status = unzGoToNextFile(handle_.get())) {
    unz_file_info64 entry{};
    unz64_file_pos position{};
    if (status != UNZ_OK || unzGetFilePos64(handle_.get(), &position) != UNZ_OK ||
        unzGetCurrentFileInfo64(handle_.get(), &entry, name.data(), UINT16_MAX, nullptr, 0, nullptr, 0) !=
            UNZ_OK) {
      fail("its zip directory is damaged, perhaps by a copy in text mode");
    }
    std::string key = file_name_of({name.data(), entry.size_filename});
    if (!key.empty() && !has(key)) names_.push_back(key);
    positions_[std::move(key)] = {static_cast<std::uint64_t>(position.pos_in_zip_directory),
                                  position.num_of_file};
    if (position.num_of_file + 1 == global.number_entry && global.number_entry != UINT16_MAX) break;
  }
  if (!has(std::string(landmark)) && !landmark.empty()) enter_folder_of(landmark);
}

void ZipArchive::enter_folder_of(std::string_view landmark) {
  const auto is_landmark = [&](const std::string& name) { return after_last(name, "/") == landmark; };
  if (std::ranges::count_if(names_, is_landmark) != 1) return;
  const std::string& found = *std::ranges::find_if(names_, is_landmark);
  const std::string folder = found.substr(0, found.size() - landmark.size());
  const std::map<std::string, Position> outer = std::exchange(positions_, {});
  for (const std::string& name : std::exchange(names_, {})) {
    if (name.starts_with(folder))
      positions_[names_.emplace_back(name.substr(folder.size()))] = outer.at(name);
  }
}

Bytes ZipArchive::read(const std::string& name) const {
  if (!has(name)) fail("has no entry '{}'", name);
  return within(name, [&] { return read_at(positions_.at(name)); });
}

Bytes ZipArchive::read_at(const Position& position) const {
  const unz64_file_pos where{static_cast<decltype(where.pos_in_zip_directory)>(position.in_directory),
                             position.number};
  unz_file_info64 entry{};
  if (unzGoToFilePos64(handle_.get(), &where) != UNZ_OK ||
      unzGetCurrentFileInfo64(handle_.get(), &entry, nullptr, 0, nullptr, 0, nullptr, 0) != UNZ_OK) {
    fail("its zip header is damaged");
  }
  if ((entry.flag & 1U) != 0) fail("is encrypted");
  if (entry.compression_method != 0 && entry.compression_method != Z_DEFLATED) {
    fail("uses zip method {}; only stored and deflated entries can be read", entry.compression_method);
  }
  const Extent extent = extent_of(cursor_->bytes.slice(position.in_directory), entry);
  Bytes content = stored_bytes(cursor_->bytes, extent);
  if (entry.compression_method == Z_DEFLATED) content = Bytes(inflate_entry(content.view(), extent.size));
  if (crc32_z(0, reinterpret_cast<const Bytef*>(content.view().data()), content.size()) != entry.crc) {
    fail("is damaged: its checksum is wrong");
  }
  return content;
}

}  // namespace etinspect
