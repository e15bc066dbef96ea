#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/record.h"

namespace etinspect {

/// A method's inputs or results in order; null for one that is no tensor or number.
using TensorList = std::vector<std::optional<Tensor>>;

/// For each method, the results of each test case.
using ReferenceOutputs = std::map<std::string, std::vector<TensorList>>;

/// From a plain pickle or a `torch.save` archive.
ReferenceOutputs parse_reference_outputs(const Bytes& saved);

/// Fails if the record has none.
ReferenceOutputs read_reference_outputs(const EtRecord& record);

/// The inputs of the first test case; empty if the record has none that can be read.
TensorList read_representative_inputs(const EtRecord& record);

}  // namespace etinspect
