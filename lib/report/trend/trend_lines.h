// A trend in words and in one small plot.
#pragma once

#include <string>
#include <vector>

#include "gate/trend/trend.h"
#include "table/figures.h"
#include "table/line.h"

namespace etinspect {

/// "+4.1% to +7.0%"; empty if there is no interval.
std::string interval_text(const TrendRow& row);

/// The series' total change with its interval, and its verdict if the trend is a gate.
Line drift_line(const TrendSeries& series, const TrendOptions& asked);

/// A bar for each point's total change, coloured at the steps.
Line trend_plot(const TrendSeries& series);

/// For a sweep: how the time follows the size or the threads, and which operators stand out. Otherwise none.
std::vector<Line> sweep_lines(const Trend& trend, const TrendSeries& series);

/// A layer's key with its operator shortened, as in a diff's table.
std::string short_layer(const std::string& key);

/// The heading of a gate's comment. Empty without a gate.
std::string trend_title(const Trend& trend, const TrendOptions& asked);

/// "+12.4%", or "36.0×" from three times the start's time on.
std::string total_change_text(double change);

}  // namespace etinspect
