#include "load/container/file_kind.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "load/container/encodings.h"
#include "load/container/zip_archive.h"

namespace etinspect {

namespace {

FileKind kind_of_zip(std::string_view bytes) {
  try {
    const ZipArchive archive(Bytes::borrowing(bytes), kRecordMark);
    if (archive.has(std::string(kRecordMark))) return FileKind::kRecord;
    const auto is_array = [](const std::string& name) { return name.ends_with(".npy"); };
    return std::ranges::any_of(archive.names(), is_array) ? FileKind::kNpz : FileKind::kOtherZip;
  } catch (const Error&) {
    // The zip is damaged. Its first entry tells which reader should report that.
    const std::string_view start = bytes.substr(0, 512);
    return contains(start, kRecordMark) ? FileKind::kRecord
           : contains(start, ".npy")    ? FileKind::kNpz
                                        : FileKind::kOtherZip;
  }
}

}  // namespace

FileKind kind_of(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, 512);
  if (trim(start).empty() && start.size() == bytes.size()) return FileKind::kEmpty;
  if (is_prefixed_dump(start) || is_bare_dump(start)) return FileKind::kDump;
  if (is_zip(start)) return kind_of_zip(bytes);
  if (start.starts_with("\x93NUMPY")) return FileKind::kNpy;
  if (start.size() == 512 && start.substr(257, 5) == "ustar" && start[99] == '\0') return FileKind::kTar;
  if (start.size() >= 8 && all_digits(start.substr(6, 2))) {
    if (start.substr(4, 2) == "ET") return FileKind::kProgram;
    if (start.substr(4, 2) == "BP") return FileKind::kBundledProgram;
    if (start.substr(4, 2) == "FT" && !is_text(start.substr(0, 4))) return FileKind::kWeights;
  }
  if (start.starts_with("version https://git-lfs")) return FileKind::kLfsPointer;
  if (contains(start, "] {\"") && start.starts_with('V')) return FileKind::kCompileTrace;
  if (trim(start).starts_with("{")) return FileKind::kJson;
  return FileKind::kOther;
}

void refuse_kind(std::string_view bytes, std::string_view wanted) {
  switch (kind_of(bytes)) {
    case FileKind::kEmpty: fail("the file is empty");
    case FileKind::kDump: fail("is an ETDump, not {}; are the arguments swapped?", wanted);
    case FileKind::kRecord:
      fail("is an ETRecord, not {}; pass it with --etrecord, or list it with `inspect graph`", wanted);
    case FileKind::kNpz: fail("is a NumPy archive, not {}", wanted);
    case FileKind::kNpy: fail("is a NumPy array, not {}", wanted);
    case FileKind::kOtherZip: fail("is a zip archive, but not {}; if it holds one, unpack it", wanted);
    case FileKind::kTar: fail("is a tar archive, not {}; if it holds one, unpack it", wanted);
    case FileKind::kProgram: fail("is an ExecuTorch program (.pte), not {}", wanted);
    case FileKind::kBundledProgram: fail("is a bundled ExecuTorch program (.bpte), not {}", wanted);
    case FileKind::kWeights:
      fail("holds a program's external weights (.ptd), and is not {}; add the .pte that goes with it",
           wanted);
    case FileKind::kLfsPointer: fail("is a Git LFS pointer, not the file itself; run `git lfs pull`");
    case FileKind::kCompileTrace:
      fail("is a PyTorch compile trace, not {}; read it with `inspect compile`", wanted);
    case FileKind::kJson: fail("is JSON, not {}", wanted);
    case FileKind::kOther: break;
  }
  fail("is not {}", wanted);
}

}  // namespace etinspect
