#pragma once

#include <string_view>

#include "base/bytes.h"
#include "load/container/file_kind.h"

namespace etinspect {

/// If `text` is C source with an array that holds a program, a bundle or a .ptd, that kind; else `kOther`.
FileKind kind_of_c_array(std::string_view text);

/// The file with any gzip undone, and then the bytes of such an array if it holds one. Fails if the array is
/// cut short, or is not the only one.
Bytes unwrap_binary(const Bytes& file);

}  // namespace etinspect
