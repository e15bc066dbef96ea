#pragma once

#include <vector>

#include "profile/buckets.h"
#include "profile/statistics.h"
#include "report/fields.h"
#include "report/overview.h"

namespace etinspect {

/// The default table: each method's summary, then its hottest pieces of work.
std::vector<Section> hot_spot_sections(const Overview& overview, const ReportOptions& options);

/// One row per bucket, in their order, named by its first part.
Rows work_rows(const Overview& overview, const Group& group, std::span<const Bucket> buckets);

/// The fields from `min` to `stddev`.
void add_summary(Fields& fields, const Summary& times, const Scale& scale);

}  // namespace etinspect
