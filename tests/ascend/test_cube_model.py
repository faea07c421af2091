"""On both chips, each check of the Cube's model fires on a wrong kernel, and passes the right."""

import numpy as np
import pytest
from ascend.cases import library_for_910b, library_for_950, runner
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.slow

MATRIX = (np.arange(32 * 32) % 7).reshape(32, 32)
PRODUCT = (2 * MATRIX @ MATRIX.T).astype(np.float32).ravel().view(np.int32)

FAILURES = {
    "l1_overflow": "L1 overflow",
    "l0a_overflow": "L0A overflow",
    "l0b_overflow": "L0B overflow",
    "l0c_overflow": "L0C overflow",
    "misaligned_l0a": "LoadData has a misaligned destination: byte 256 .* of 512",
    "misaligned_l0c": "Mmad has a misaligned result: byte 512 .* of 1024",
    "load_before_the_copy": "LoadData reads L1 .* no MTE2_MTE1 event",
    "product_before_the_load": "Mmad reads L0A .* no MTE1_M event",
    "store_before_the_product": "Fixpipe reads L0C .* no M_FIX event",
    "l1_reused_early": "DataCopy writes L1",
    "l0_reused_early": "LoadData writes L0B",
    "l0c_reused_early": "Mmad writes L0C .* that pipe FIX read, with no FIX_M event",
    "small_products_without_a_barrier": "Mmad writes L0C .* no PipeBarrier<PIPE_M>",
    "operand_in_the_wrong_buffer": "left operand in L0A, but it is in L0B",
    "load_of_the_other_chip": "the 950 ignores LoadData's dstGap|lacks .* LoadData2DParamsV2",
    "too_many_rows_to_fetch": "nValue from 0 to 16384, not 16385",
    "fractals_that_overlap": "DataCopy writes L1 .* its operands overlap",
    "product_of_one_row": "Mmad with m = 1",
    "product_too_deep": "k from 0 to 4095, not 4096",
    "product_past_its_operand": "Mmad leaves its tensor in L0A",
    "ragged_store": "nSize is 24, no multiple of 16",
    "store_too_tall": "mSize from 0 to 8192, not 8193",
    "store_of_another_type": "quantPre does not convert to float",
    "stored_rows_that_overlap": "Fixpipe writes global memory",
}


@pytest.fixture(scope="module", params=[library_for_950, library_for_910b], ids=["950", "910b"])
def run(request, stand_in):
    return runner(request.param(stand_in))


@pytest.mark.parametrize("name", FAILURES)
def test_wrong_kernel_fails_and_its_twin_then_passes(run, name):
    with pytest.raises(RuntimeError, match=FAILURES[name]):
        run(name, wrong=True)
    assert_array_equal(run(name), PRODUCT)


def test_the_layout_of_the_other_chip_gives_wrong_numbers(run):
    assert (run("layout_of_the_other_chip", wrong=True) != PRODUCT).any()
