#pragma once

#include "backends/backend.h"

namespace etinspect::xnnpack {

/// Works out which of the blob's nodes each kernel ran.
BlobAlignment align_with_blob(BackendEvents events, const Delegate& delegate);

}  // namespace etinspect::xnnpack
