#include "load/container/file_kind.h"

#include "base/error.h"
#include "base/text.h"

namespace etinspect {

FileKind kind_of(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, 512);
  if (trim(start).empty() && start.size() == bytes.size()) return FileKind::kEmpty;
  if (is_prefixed_dump(start) || is_bare_dump(start)) return FileKind::kDump;
  if (is_zip(start)) {
    if (contains(start, "ETRECORD_V0")) return FileKind::kRecord;
    return contains(start, ".npy") ? FileKind::kNpz : FileKind::kOtherZip;
  }
  if (start.size() >= 8 && all_digits(start.substr(6, 2))) {
    if (start.substr(4, 2) == "ET") return FileKind::kProgram;
    if (start.substr(4, 2) == "BP") return FileKind::kBundledProgram;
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
    case FileKind::kOtherZip: fail("is a zip archive, but not {}", wanted);
    case FileKind::kProgram: fail("is an ExecuTorch program (.pte), not {}", wanted);
    case FileKind::kBundledProgram: fail("is a bundled ExecuTorch program (.bpte), not {}", wanted);
    case FileKind::kLfsPointer: fail("is a Git LFS pointer, not the file itself; run `git lfs pull`");
    case FileKind::kCompileTrace:
      fail("is a PyTorch compile trace, not {}; read it with `inspect compile`", wanted);
    case FileKind::kJson: fail("is JSON, not {}", wanted);
    case FileKind::kOther: break;
  }
  fail("is not {}", wanted);
}

}  // namespace etinspect
