#include "kernels/ascend910b/vector/structure/packed.h"
#include "src/ascend910b/structure.h"

namespace nps::vec {

int64_t read_total(Device& device, const Array& tallies) {
    Array total = device.allocate(1, DType::int64);
    device.launch<SumTallies>(1, tallies.in<int64_t>(), tallies.size / tally::fields,
                              total.out<int64_t>());
    return device.read(total, 0);
}

PackedParts::PackedParts(Device& device, int64_t parts, int64_t rows, int64_t entries, DType index,
                         DType value, bool with_second)
    : tallies(device.allocate(parts * tally::fields, DType::int64)),
      indptr(device.allocate(rows + 1, DType::int32)),
      indices(device.allocate(entries, index)),
      data(device.allocate(entries, value)),
      second(with_second ? device.allocate(entries, value) : Array()) {}

bool PackedParts::join(Device& device, std::optional<int64_t> known) {
    const int64_t parts = tallies.size / tally::fields;
    const int64_t total = known ? *known : read_total(device, tallies);
    if (total < 0 || total == data.size) return total >= 0;
    Array joined_indices = device.allocate(total, indices.dtype);
    Array joined_data = device.allocate(total, data.dtype);
    Array joined_second = second.size > 0 ? device.allocate(total, data.dtype) : Array();
    launch_on_cores<JoinParts>(device, parts, tallies.in<int64_t>(), total, indptr.out<int32_t>(),
                               width_of(indices.dtype), indices.in<uint8_t>(),
                               joined_indices.out<uint8_t>(), width_of(data.dtype),
                               data.in<uint8_t>(), joined_data.out<uint8_t>(), second.in<uint8_t>(),
                               joined_second.out<uint8_t>());
    indices = joined_indices;
    data = joined_data;
    if (second.size > 0) second = joined_second;
    return true;
}

}  // namespace nps::vec
