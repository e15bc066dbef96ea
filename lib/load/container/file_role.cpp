#include "load/container/file_role.h"

#include "base/error.h"
#include "base/text.h"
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

bool hides_dump(const Bytes& file) {
  const std::string_view start = file.view().substr(0, 64);
  if (kind_of(file.view()) == FileKind::kLfsPointer || contains(start, "ED00")) return true;
  if (contains(start, "FT01FH01") || is_zip(start)) return false;
  try {
    return !unwrap_dumps("", file).empty();
  } catch (const Error&) {
    // A log that lost some or all of its dump must not pass for a stray file. "FRDAw" is "ED00" in base64.
    const Bytes text = is_gzip(start) ? Bytes(gunzip(file.view())) : decode_text(file);
    return contains(text.view(), "FRDAw") || contains(text.view(), "Ethos-U PMU report");
  }
}

}  // namespace etinspect
