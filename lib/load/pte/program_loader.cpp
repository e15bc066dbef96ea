// A program is a flatbuffer. If segments follow it, a header is spliced in after its identifier:
//
//   8: "eh00"   12: u32 length from byte 8   16: u64 end of the flatbuffer   24: u64 base of the segments
//   32: u64 bytes from the base to the end of the last segment, since release 1.0
#include "load/pte/program_loader.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "bundle_generated.h"
#include "load/container/c_array.h"
#include "load/container/file_kind.h"
#include "load/pte/method_reader.h"

namespace etinspect {
namespace {

constexpr std::string_view kAProgram = "an ExecuTorch program (.pte)";

struct ProgramParts {
  std::string_view tables;
  std::string_view segment_area;
};

void require_identifier(std::string_view bytes, std::string_view known) {
  if (bytes.substr(4, 4) != known) fail("is in format {}, and only {} is known", bytes.substr(4, 4), known);
}

std::string_view program_in_bundle(std::string_view file) {
  require_identifier(file, wire::bundle::BundleIdentifier());
  const std::string_view program =
      bytes_of(items_of(verified_root<wire::bundle::Bundle>(file, "the bundle").program()));
  if (kind_of(program) != FileKind::kProgram) fail("damaged: the bundle holds no program");
  return program;
}

ProgramParts split_program(std::string_view pte) {
  require_identifier(pte, wire::pte::ProgramIdentifier());
  if (!pte.substr(8).starts_with("eh00")) return {pte.substr(0, limits::kDumpBytes)};
  constexpr std::size_t kShortHeaderEnd = 32;
  constexpr std::size_t kHeaderEnd = 40;
  if (pte.size() < kHeaderEnd) fail("truncated: it has only {}", counted(pte.size(), "byte"));
  const std::uint64_t header_end = 8ULL + load_unaligned<std::uint32_t>(pte.data() + 12);
  const auto tables_end = load_unaligned<std::uint64_t>(pte.data() + 16);
  const auto base = load_unaligned<std::uint64_t>(pte.data() + 24);
  const auto segment_bytes = header_end >= kHeaderEnd ? load_unaligned<std::uint64_t>(pte.data() + 32) : 0;
  if (header_end < kShortHeaderEnd || header_end > tables_end || tables_end > limits::kDumpBytes ||
      (base != 0 && base < tables_end) || std::max(base, segment_bytes) > limits::kPlannedBytes) {
    fail("damaged: its header gives impossible sizes");
  }
  const std::uint64_t size = segment_bytes > 0 ? std::max(tables_end, base + segment_bytes) : tables_end;
  if (size > pte.size()) {
    if (header_end < kHeaderEnd) fail("truncated: at least {} missing", counted(size - pte.size(), "byte"));
    fail("truncated by {}: it has {} of {}", counted(size - pte.size(), "byte"),
         with_thousands(static_cast<double>(pte.size())), with_thousands(static_cast<double>(size)));
  }
  return {pte.substr(0, tables_end), base == 0 || base > pte.size() ? std::string_view() : pte.substr(base)};
}

void read_program(Program& program) {
  const std::string_view file = program.file.view();
  const FileKind kind = kind_of(file);
  if (kind != FileKind::kProgram && kind != FileKind::kBundledProgram) refuse_kind(file, kAProgram);
  const std::string_view pte = kind == FileKind::kProgram ? file : program_in_bundle(file);
  const ProgramParts parts = split_program(pte);
  program.pte = {static_cast<std::uint64_t>(pte.data() - file.data()), pte.size()};
  program.tables = {program.pte.offset, parts.tables.size()};

  const auto& root = verified_root<wire::pte::Program>(parts.tables, "its list of methods");
  CopyAllowance allowance(parts.tables.size());
  ProgramData data(program, root, parts.segment_area, allowance);
  std::set<std::string> names;
  for (const wire::pte::Method* saved : items_of(root.methods())) {
    const ProgramMethod& method = program.methods.emplace_back(read_method(*saved, data, allowance));
    if (!names.insert(method.name).second) fail("damaged: it has two methods called '{}'", method.name);
  }
  if (program.methods.empty()) fail("holds no methods");
}

}  // namespace

Program load_program(const std::string& name, const Bytes& file) {
  return within(name, [&] {
    Program program;
    program.name = name;
    program.file = unwrap_binary(file);
    read_program(program);
    return program;
  });
}

}  // namespace etinspect
