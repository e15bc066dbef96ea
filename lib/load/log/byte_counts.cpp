// Arm's bare-metal runner prints lines such as these, after any prefix:
//
//   method_allocator_planned:  2048 bytes
//   method_allocator_used:     6000 / 65536  free: 59536 ( used: 9 % )
#include "load/log/byte_counts.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "load/container/file_role.h"
#include "load/log/log_text.h"

namespace etinspect {
namespace {

constexpr auto kByteCountNames = std::to_array<std::string_view>(
    {"model_pte_program_size", "model_pte_loaded_size", "input_file_allocator_used", "method_allocator_used",
     "method_allocator_planned", "method_allocator_loaded", "method_allocator_input",
     "method_allocator_executor", "temp_allocator_used", "peak_temp_allocator", "temp_allocator"});

/// The runner prints only this one with nothing after its number.
constexpr std::string_view kBareCount = "temp_allocator";

struct PrintedCount {
  std::string_view name;
  std::optional<std::uint64_t> bytes;
  /// The number is followed by "bytes" or a slash, so the line was not wrapped or cut inside it.
  bool is_whole = false;
};

std::optional<PrintedCount> count_in(std::string_view line) {
  if (!contains(line, "_allocator") && !contains(line, "model_pte_")) return std::nullopt;
  for (const std::string_view name : kByteCountNames) {
    const std::size_t at = line.find(std::string(name) + ":");
    if (at == std::string_view::npos) continue;
    const std::string_view figures = trim(line.substr(at + name.size() + 1));
    const std::string_view digits = figures.substr(0, figures.find_first_not_of("0123456789"));
    const std::string_view rest = trim(figures.substr(digits.size()));
    return PrintedCount{name, parse_number<std::uint64_t>(digits),
                        rest.starts_with('b') || rest.starts_with('/')};
  }
  return std::nullopt;
}

}  // namespace

bool read_byte_counts(const Bytes& file, ByteCounts& counts) {
  if (role_of(file) != FileRole::kUnknown) return false;
  const LogText log(file, {"_allocator", "model_pte_"});
  bool is_wrapped = false;
  bool has_any = false;
  for (auto line = log.first_line(); line; line = log.line_after(*line)) {
    const std::optional<PrintedCount> count = count_in(*line);
    if (!count) continue;
    // A number with nothing after it may have lost digits. It is accepted only if its line is complete and no
    // earlier figure showed that the terminal wraps lines.
    const bool is_bare = count->name == kBareCount && !is_wrapped && !log.is_cut(*line);
    if (!count->bytes || (!count->is_whole && !is_bare)) {
      is_wrapped = true;
      continue;
    }
    has_any = true;
    const auto known = std::ranges::find(counts, count->name, &ByteCounts::value_type::first);
    if (known == counts.end()) {
      counts.emplace_back(count->name, *count->bytes);
    } else {
      known->second = std::max(known->second, *count->bytes);
    }
  }
  return has_any;
}

}  // namespace etinspect
