#pragma once

#include <string>
#include <vector>

#include "cli/files/operands.h"

namespace etinspect {

/// The paths of the files that matter in a folder. Notes, reports and other stray files are left out.
struct FolderContents {
  /// Dumps and logs, and files that should have been such but are damaged. Reading those says what is wrong.
  std::vector<std::string> dumps;
  /// Without copies.
  std::vector<std::string> records;
  std::vector<std::string> programs;
};

/// Fails if the folder holds no dump, nor exactly one program or ETRecord.
FolderContents contents_of_folder(const std::string& folder, const ReadFile& read);

/// Whether two files are equal once any gzip or C array is undone.
bool has_same_content(const Bytes& first, const Bytes& second);

}  // namespace etinspect
