#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace etinspect {

/// The empty entry that marks an ETRecord.
inline constexpr std::string_view kRecordMark = "ETRECORD_V0";

/// Reads single entries of a zip, Zip64 too. Entries that are not asked for are never touched.
class ZipArchive {
 public:
  /// If an entry is called `landmark`, its folder is taken as the archive's root, and entries outside that
  /// folder are left out.
  explicit ZipArchive(Bytes bytes, std::string_view landmark = {});

  /// The files in the archive's order, spelled with `/` and without `./`.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] bool has(const std::string& name) const { return positions_.contains(name); }

  /// A stored entry is a slice of the archive, not a copy. Errors name the entry.
  [[nodiscard]] Bytes read(const std::string& name) const;

 private:
  struct Position {
    std::uint64_t in_directory = 0;
    std::uint64_t number = 0;
  };
  struct Cursor {
    Bytes bytes;
    std::uint64_t at = 0;
  };

  void enter_folder_of(std::string_view landmark);
  [[nodiscard]] Bytes read_at(const Position& position) const;

  std::unique_ptr<Cursor> cursor_;
  std::unique_ptr<void, int (*)(void*)> handle_;
  std::vector<std::string> names_;
  std::map<std::string, Position> positions_;
};

}  // namespace etinspect
