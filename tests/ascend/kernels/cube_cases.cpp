// One product of a 32 x 32 matrix with its own transpose, on either chip, and the ways to spoil it.
#include "tests/ascend/kernels/cases.h"

namespace nps {
namespace {

using namespace AscendC;

constexpr bool kIs950 = __NPU_ARCH__ == 3510;
constexpr uint16_t kSide = 32;
constexpr uint32_t kSize = kSide * kSide;
constexpr uint32_t kL1Bytes = 512 * 1024 - (kIs950 ? 0 : 256);
constexpr uint32_t kL0cBytes = (kIs950 ? 256 : 128) * 1024;

// Every tensor lies at the very end of its buffer.
struct Recipe {
    uint32_t l1 = kL1Bytes - 2 * kSize;
    uint32_t l0a = 64 * 1024 - 2 * kSize;
    uint32_t l0b = 64 * 1024 - 2 * kSize;
    uint32_t l0c = kL0cBytes - 4 * kSize;
    Nd2NzParams fetch{1, kSide, kSide, 0, kSide, kSide, 1, 0};
    MmadParams product{kSide, kSide, kSide, 0, false, true};
    FixpipeParamsV220 store{kSide, kSide, kSide, kSide, false, QuantMode_t::NoQuant, 0, 1, 0, 0, 0};
    HardEvent omitted = HardEvent::S_V;
    bool left_by_rows = !kIs950;
    bool swaps_operands = false;
    bool has_barrier = true;
    bool loads_as_the_other_chip = false;
};

template <HardEvent event>
void order(const Recipe& recipe) {
    if (event == recipe.omitted) return;
    SetFlag<event>(EVENT_ID0);
    WaitFlag<event>(EVENT_ID0);
}

// Twice over, to reuse every buffer; each time the product is added to itself.
__global__ __cube__ void square(half* matrix, float* result, Recipe recipe) {
    InitSocState();
    GlobalTensor<half> from;
    GlobalTensor<float> to;
    from.SetGlobalBuffer(matrix);
    to.SetGlobalBuffer(result);
    const LocalTensor<half> staged(TPosition::A1, recipe.l1, kSize);
    const LocalTensor<half> left(TPosition::A2, recipe.l0a, kSize);
    const LocalTensor<half> right(TPosition::B2, recipe.l0b, kSize);
    const LocalTensor<float> sums(TPosition::CO1, recipe.l0c, kSize);
    for (int round = 0; round < 2; ++round) {
        DataCopy(staged, from, recipe.fetch);
        order<HardEvent::MTE2_MTE1>(recipe);
        if (recipe.loads_as_the_other_chip && kIs950) {
            LoadData(right, staged, LoadData2DParams{0, 2, 1, 0, 1, false, 0});
        } else if (recipe.loads_as_the_other_chip) {
            LoadData(right, staged, LoadData2DParamsV2{0, 0, 2, 2, 2, 2, false, 0});
        }
        LoadData(right, staged, LoadData2DParams{0, 4, 1, 0, 0, false, 0});
        for (uint16_t i = 0; i < 2; ++i) {
            const LoadData2DParams by_rows(i, 2, 2, 0, 0, false, 0);
            const LoadData2DParams by_columns(2 * i, 2, 1, 0, 0, false, 0);
            LoadData(left[i * kSize / 2], staged, recipe.left_by_rows ? by_rows : by_columns);
        }
        order<HardEvent::MTE1_M>(recipe);
        order<HardEvent::MTE1_MTE2>(recipe);
        MmadParams product = recipe.product;
        Mmad(sums, recipe.swaps_operands ? right : left, right, product);
        if (recipe.has_barrier) PipeBarrier<PIPE_M>();
        product.cmatrixInitVal = false;
        Mmad(sums, left, right, product);
        order<HardEvent::M_FIX>(recipe);
        order<HardEvent::M_MTE1>(recipe);
        Fixpipe(to, sums, recipe.store);
        order<HardEvent::FIX_M>(recipe);
        PipeBarrier<PIPE_FIX>();
    }
    PipeBarrier<PIPE_ALL>();
}

Numbers cook(Device& device, const Recipe& recipe) {
    std::vector<half> values;
    for (uint32_t i = 0; i < kSize; ++i) values.push_back(sim::round_to_half(i % 7));
    Array matrix = device.allocate(kSize, DType::float16);
    Array result = device.allocate(kSize, DType::float32);
    device.stream().upload(matrix.data, values.data(), matrix.bytes());
    NPS_LAUNCH(device, "square", (square), 1, 0, matrix.out<half>(), result.out<float>(), recipe);
    return fetch(device, result);
}

}  // namespace

#define SPOILED(name, change)        \
    CASE(name) {                     \
        Recipe recipe;               \
        if (wrong) recipe.change;    \
        return cook(device, recipe); \
    }

SPOILED(l1_overflow, l1 += 32)
SPOILED(l0a_overflow, l0a += 512)
SPOILED(l0b_overflow, l0b += 512)
SPOILED(l0c_overflow, l0c += 1024)
SPOILED(misaligned_l0a, l0a = 256)
SPOILED(misaligned_l0c, l0c = 512)
SPOILED(load_before_the_copy, omitted = HardEvent::MTE2_MTE1)
SPOILED(product_before_the_load, omitted = HardEvent::MTE1_M)
SPOILED(store_before_the_product, omitted = HardEvent::M_FIX)
SPOILED(l1_reused_early, omitted = HardEvent::MTE1_MTE2)
SPOILED(l0_reused_early, omitted = HardEvent::M_MTE1)
SPOILED(l0c_reused_early, omitted = HardEvent::FIX_M)
SPOILED(small_products_without_a_barrier, has_barrier = false)
SPOILED(operand_in_the_wrong_buffer, swaps_operands = true)
SPOILED(load_of_the_other_chip, loads_as_the_other_chip = true)
SPOILED(layout_of_the_other_chip, left_by_rows = kIs950)
SPOILED(too_many_rows_to_fetch, fetch.nValue = 16385)
SPOILED(fractals_that_overlap, fetch.dstNzC0Stride = 16)
SPOILED(product_of_one_row, product.m = 1)
SPOILED(product_too_deep, product.k = 4096)
SPOILED(product_past_its_operand, product.k = 33)
SPOILED(ragged_store, store.nSize = 24)
SPOILED(store_too_tall, store.mSize = 8193)
SPOILED(store_of_another_type, store.quantPre = QuantMode_t::F322F16)
SPOILED(stored_rows_that_overlap, store.dstStride = 16)

}  // namespace nps
