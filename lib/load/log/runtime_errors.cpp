// After any prefix, the runtime logs one of:
//
//   KernelCall failed at instruction 0:17 in operator aten::embedding.out: 0x12
//   CALL_DELEGATE execute failed at instruction 17: 0x1
#include "load/log/runtime_errors.h"

#include "base/text.h"
#include "load/container/file_role.h"
#include "load/log/log_text.h"

namespace etinspect {
namespace {

constexpr std::string_view kFailedAt = " failed at instruction ";

std::optional<RuntimeError> runtime_error_in(std::string_view line) {
  const std::size_t at = line.find(kFailedAt);
  if (at == std::string_view::npos) return std::nullopt;
  const bool is_kernel = line.substr(0, at).ends_with("KernelCall");
  std::string_view rest = line.substr(at + kFailedAt.size());
  // The 0 is the chain, of which ExecuTorch writes one.
  if (is_kernel ? !consume(rest, "0:") : !line.substr(0, at).ends_with("CALL_DELEGATE execute"))
    return std::nullopt;
  const std::size_t digits = rest.find_first_not_of("0123456789");
  const auto instruction = parse_number<InstructionId>(rest.substr(0, digits));
  // A line that stops at the number may have been cut or wrapped inside it.
  if (!instruction || digits == std::string_view::npos) return std::nullopt;
  RuntimeError error;
  error.instruction = *instruction;
  if (!is_kernel) return error;
  rest.remove_prefix(digits);
  error.kernel = "";
  if (consume(rest, " in operator ") && contains(rest, ": ")) {
    std::string_view kernel = before(rest, ": ");
    // The dot is printed even where the overload has no name.
    if (kernel.ends_with('.')) kernel.remove_suffix(1);
    error.kernel = std::string(kernel);
  }
  return error;
}

}  // namespace

std::optional<RuntimeError> read_runtime_error(const Bytes& file) {
  if (role_of(file) != FileRole::kUnknown) return std::nullopt;
  const LogText log(file, {kFailedAt});
  for (auto line = log.first_line(); line; line = log.line_after(*line)) {
    if (std::optional<RuntimeError> error = runtime_error_in(*line)) return error;
  }
  return std::nullopt;
}

}  // namespace etinspect
