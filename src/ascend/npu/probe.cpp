// Compiled and linked at configuration, to learn which chips and flags the installed bisheng knows.
// It launches a common kernel as all others are: a template that takes a struct, and that on the
// 950 casts integers to __gm__ pointers inside a SIMT function.
#include "src/ascend/device.h"

namespace nps {

struct Probe {
    NPS_DEVICE static Fault body(int64_t i, In<float> from, Out<float> to) {
        store(to, i, 1.0f / load(from, i));
        return Fault::none;
    }
};

void start_probe(aclrtStream stream, uint32_t* fault_word, const float* from, float* to) {
    NPS_START_KERNEL("probe", (driver::entry<Probe>), 1, 0, stream, 1, 1, fault_word,
                     driver::SignatureOf<Probe>::pack(from, to));
}

}  // namespace nps
