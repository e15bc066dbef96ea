#include "program/described_program.h"

#include "base/diagnostic_kinds.h"
#include "base/error.h"
#include "link/fit/record_fit.h"

namespace etinspect {

DescribedProgram describe_program(std::shared_ptr<const Program> program,
                                  std::shared_ptr<const EtRecord> record) {
  DescribedProgram described{std::move(program)};
  if (!record) return described;
  if (const std::string misfit = misfit_between(*record, *described.program); !misfit.empty()) {
    described.diagnostics.add(
        coded("record-mismatch"),
        fmt::format("{} is from another model or export than {}: {}. No modules or source lines are shown",
                    record->name, described.program->name, misfit));
    return described;
  }
  described.diagnostics = record->diagnostics;
  described.record = std::move(record);
  return described;
}

}  // namespace etinspect
