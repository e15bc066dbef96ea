#pragma once

#include <string_view>

namespace etinspect {

/// "addmm" for "native_call_addmm.out", "custom_sdpa" for "llama::custom_sdpa.out".
std::string_view kernel_op(std::string_view kernel_name);

/// Whether the kernel implements the operator `op`, such as "aten.addmm.default".
bool runs_op(std::string_view kernel_name, std::string_view op);

/// Whether a later pass can have turned `op` into the kernel: `quantized_add` for `add`.
bool may_replace_op(std::string_view kernel_name, std::string_view op);

/// True for kernels that passes put in after the graph is saved, so that no node need explain them.
bool may_be_inserted(std::string_view kernel_name);

}  // namespace etinspect
