#pragma once

#include <string_view>

#include "base/bytes.h"

namespace etinspect {

/// What a file is, told from its content and never from its name.
enum class FileKind {
  kEmpty,
  kDump,
  kRecord,
  kNpz,
  kNpy,
  kOtherZip,
  kTar,
  kProgram,
  kBundledProgram,
  /// A .ptd.
  kWeights,
  kLfsPointer,
  kCompileTrace,
  kJson,
  kOther
};

FileKind kind_of(std::string_view bytes);

/// Fails, saying what `bytes` are instead of `wanted` (such as "an ETDump") and what to do.
[[noreturn]] void refuse_kind(std::string_view bytes, std::string_view wanted);

inline bool is_zip(std::string_view bytes) {
  return bytes.starts_with("PK\x03\x04") || bytes.starts_with("PK\x05\x06");
}

/// Whether "ED00" is at byte 8, as in a dump with a size prefix. In a bare dump, which has no prefix, it is
/// at byte 4.
inline bool is_prefixed_dump(std::string_view bytes) {
  return bytes.size() >= 12 && bytes.substr(8, 4) == "ED00";
}
inline bool is_bare_dump(std::string_view bytes) { return bytes.size() >= 8 && bytes.substr(4, 4) == "ED00"; }

/// The size that a prefixed dump declares, with the prefix.
inline std::size_t declared_size(std::string_view bytes) {
  return sizeof(std::uint32_t) + load_unaligned<std::uint32_t>(bytes.data());
}
/// Whether a prefixed dump has exactly its declared size, not counting trailing zeros.
inline bool is_whole_dump(std::string_view bytes) {
  return declared_size(bytes) <= bytes.size() &&
         bytes.find_first_not_of('\0', declared_size(bytes)) == std::string_view::npos;
}

}  // namespace etinspect
