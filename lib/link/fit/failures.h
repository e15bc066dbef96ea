#pragma once

#include <string>
#include <vector>

#include "link/profile.h"
#include "load/log/runtime_errors.h"

namespace etinspect {

/// Fills in where each of `profile.health.failed_runs` stopped. The blocks must be complete.
void place_failed_runs(Profile& profile);

/// Says where in the model a logged error happened, such as "forward failed at instruction 1: embedding in
/// places (models.py:17)". Either file may be null. The log names no method, so the text lists the methods
/// that fit. If `methods` is not empty, only those are tried.
std::string describe_runtime_error(const RuntimeError& error, const EtRecord* record, const Program* program,
                                   const std::vector<std::string>& methods);

}  // namespace etinspect
