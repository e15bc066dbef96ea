#pragma once

#include <string_view>

#include "base/bytes.h"
#include "load/container/file_kind.h"

namespace etinspect {

/// If `text` is C source with an array that holds a .pte, a .bpte or a .ptd, returns that kind; else
/// `kOther`.
FileKind kind_of_c_array(std::string_view text);

/// Returns the file's bytes, after decompressing gzip and decoding such a C array. Fails if the array is
/// truncated, or if a second array holds the same kind of file.
Bytes unwrap_binary(const Bytes& file);

}  // namespace etinspect
