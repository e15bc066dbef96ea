#include "load/etrecord/record_loader.h"
#include "load/tensors/npz_reader.h"
#include "load/tensors/reference_values.h"
#include "testing/support.h"

namespace etinspect::testing {

TEST_CASE("reference outputs are read in both encodings", "[load]") {
  const auto first_case = [](const std::string& name) {
    return read_reference_outputs(load_record(name, Bytes::of_file(data(name + "/model.etrecord"))))
        .at("forward")
        .at(0);
  };
  CHECK(first_case("v0_4_cnn_xnnpack").at(0)->layout().sizes == Sizes{1, 10});
  CHECK(first_case("types").size() == 7);
  CHECK(first_case("types").at(3)->layout().dtype == DType::kBool);
}

TEST_CASE("a pickle can hold only data", "[load]") {
  const auto read = [](const std::string& pickle) { return parse_reference_outputs(Bytes(pickle)); };
  CHECK(read("\x80\x02}\x8c\x01"
             "f]K\x07"
             "as.")
            .at("f")
            .at(0)
            .at(0)
            ->layout()
            .dtype == DType::kInt64);
  CHECK_THROWS_WITH(read("\x80\x02"
                         "cmy_module\nMyClass\n)R."),
                    says("my_module.MyClass, which is refused"));
  CHECK_THROWS_WITH(read("\x80\x02}}b."), says("opcode 0x62"));
  CHECK_THROWS_WITH(read("\x80\x02}"), says("truncated"));
  // A list that holds itself.
  CHECK_THROWS_WITH(read("\x80\x02}\x8c\x01"
                         "f]q\x01h\x01"
                         "as."),
                    says("limit"));
}

TEST_CASE("arrays are read in either order and byte order", "[load]") {
  const auto npy = [](const std::string& header, const std::string& bytes) {
    return parse_npy(Bytes(std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' +
                           header + bytes));
  };
  const Tensor tensor =
      npy("{'descr': '>u2', 'fortran_order': True, 'shape': (2, 2), }", {"\0\1\0\2\0\3\0\4", 8});
  ElementReader reader(tensor);
  CHECK(std::ranges::equal(reader.next(), std::vector{1, 3, 2, 4}));
  CHECK_THROWS_WITH(npy("{'descr': '|O', 'fortran_order': False, 'shape': (), }", "x"),
                    says("not a plain number"));
  CHECK_THROWS_WITH(npy("{'descr': '<f4', 'fortran_order': False, 'shape': (9,), }", "x"),
                    says("past the end"));
}

}  // namespace etinspect::testing
