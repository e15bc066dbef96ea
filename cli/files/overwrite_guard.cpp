#include "cli/files/overwrite_guard.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "load/container/encodings.h"
#include "load/container/file_kind.h"
#include "load/container/file_role.h"

namespace etinspect {
namespace {

bool is_plain_text(const Bytes& file) {
  constexpr std::size_t kLookedAt = 4096;
  const Bytes start = decode_text(file.slice(0, kLookedAt));
  // The last character may be cut in two.
  const std::string_view text = start.view();
  return is_text(text) &&
         valid_utf8(text).starts_with(text.substr(
             0, file.size() > kLookedAt ? text.size() - std::min<std::size_t>(text.size(), 3) : text.size()));
}

/// A debug buffer in base64 has no header. No report starts with so long a word.
bool starts_with_base64(const Bytes& file) {
  constexpr std::size_t kLeastDigits = 60;
  const Bytes start = decode_text(file.slice(0, 512));
  for (const std::string_view line : split_lines(start.view())) {
    if (!line.starts_with("-----"))
      return line.size() >= kLeastDigits &&
             std::ranges::all_of(line.substr(0, kLeastDigits), is_base64_digit);
  }
  return false;
}

/// Empty for a file that may be replaced.
std::string_view precious_kind(const Bytes& file, std::string_view start) {
  switch (kind_of(file.view())) {
    case FileKind::kEmpty:
    case FileKind::kJson: return {};
    case FileKind::kRecord: return "an ETRecord";
    case FileKind::kProgram:
    case FileKind::kBundledProgram: return "an ExecuTorch program";
    case FileKind::kCompileTrace: return "a compile trace";
    case FileKind::kDump: return "an ETDump";
    case FileKind::kNpz: return is_zip(start) ? "" : "NumPy arrays";
    default: break;
  }
  if (hides_dump(file)) return "an ETDump";
  if (starts_with_base64(file)) return "base64, as a debug buffer may";
  // A profile names the types of its samples, as no debug buffer or record does.
  if (is_gzip(file.view()) && is_gzip(start))
    return contains(gunzip(file.view()), "calls") && kind_of(gunzip(file.view())) == FileKind::kOther
               ? ""
               : "compressed data";
  return is_plain_text(file) ? "" : "binary data, as a debug buffer does";
}

}  // namespace

void refuse_to_replace_recording(const std::string& path, std::string_view start) {
  std::error_code missing;
  if (!std::filesystem::is_regular_file(path, missing)) return;
  within(path, [&] {
    if (const std::string_view kind = precious_kind(Bytes::of_file(path), start); !kind.empty())
      fail(
          "holds {}, and will not be overwritten; is the name of the output missing? Remove the file to "
          "replace it",
          kind);
  });
}

}  // namespace etinspect
