#include "load/container/file_role.h"

#include "load/container/dump_file.h"
#include "load/container/encodings.h"
#include "load/container/file_kind.h"

namespace etinspect {

FileRole role_of(const Bytes& file) {
  const std::string_view bytes = file.view();
  switch (is_gzip(bytes) ? kind_of(gunzipped_start(bytes)) : kind_of(bytes)) {
    case FileKind::kDump: return FileRole::kDump;
    case FileKind::kRecord: return FileRole::kRecord;
    case FileKind::kProgram: return FileRole::kProgram;
    case FileKind::kBundledProgram: return FileRole::kBundledProgram;
    default: return FileRole::kUnknown;
  }
}

bool hides_dump(const Bytes& file) { return holds_dump(file); }

}  // namespace etinspect
