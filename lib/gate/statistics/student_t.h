#pragma once

#include <cstddef>

namespace etinspect {

/// The probability that Student's t, with at least one degree of freedom, is above `t`.
double student_tail(double t, std::size_t degrees);

/// The t that is exceeded with probability `tail`, which is between 0 and 0.5.
double student_quantile(double tail, std::size_t degrees);

}  // namespace etinspect
