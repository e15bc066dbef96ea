#include "load/container/file_role.h"

#include "base/text.h"
#include "load/container/c_array.h"
#include "load/container/encodings.h"
#include "load/container/file_kind.h"

namespace etinspect {
namespace {

FileKind kind_of_content(const Bytes& file) {
  const bool is_gzipped = is_gzip(file.view());
  const FileKind kind = is_gzipped ? kind_of(gunzipped_start(file.view())) : kind_of(file.view());
  if (kind != FileKind::kOther) return kind;
  // Decodes only the start of the file. An array begins after a few comments at most, and decoding a whole
  // log here would double the time to read it.
  constexpr std::size_t kDecodedStart = 1 << 16;
  const Bytes start =
      is_gzipped ? Bytes(gunzipped_start(file.view(), kDecodedStart)) : file.slice(0, kDecodedStart);
  const Bytes text = decode_text(start);
  const FileKind array = kind_of_c_array(text.view());
  // Other arrays, such as a test's inputs, can come first. If the start has one, the whole file is searched.
  return array == FileKind::kOther && contains(text.view(), "] = {") ? kind_of_c_array(file.view()) : array;
}

}  // namespace

FileRole role_of(const Bytes& file) {
  switch (kind_of_content(file)) {
    case FileKind::kDump: return FileRole::kDump;
    case FileKind::kRecord: return FileRole::kRecord;
    case FileKind::kProgram: return FileRole::kProgram;
    case FileKind::kBundledProgram: return FileRole::kBundledProgram;
    case FileKind::kWeights: return FileRole::kWeights;
    default: return FileRole::kUnknown;
  }
}

}  // namespace etinspect
