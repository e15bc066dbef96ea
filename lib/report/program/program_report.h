#pragma once

#include "program/described_program.h"
#include "report/report.h"

namespace etinspect {

/// One row per method that has instructions.
Report program_report(const DescribedProgram& described);
ReportSchema program_schema();

/// One row per operator and backend of each method.
Report operators_report(const DescribedProgram& described);
ReportSchema operators_schema();

}  // namespace etinspect
