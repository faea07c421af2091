"""A profile's modelled times."""

import pickle

import numpy as np
import pytest

import npsparse as sp

# What 0.1.0 pickled of a profile with one kernel on cpu.
RELEASED_PROFILE = (
    b"cnpsparse._profile\nProfile\n)\x81}(Vkernels\n](cnpsparse._profile\nKernelRun\n)\x81}(Vname\n"
    b"Vspmv\nVdevice\nVcpu\nV_source\nNubeVfallbacks\n]Vbytes_to_host\nK\x00Vbytes_to_device\nK\x00"
    b"Vsyncs\nK\x00ub."
)


def profiled(run):
    with sp.profile() as record:
        run()
    return record


def test_a_launch_has_a_range_and_a_bound(simulator):
    x = sp.asarray(np.ones(10**5, np.float32))
    record = profiled(lambda: x + x)
    (kernel,) = record.kernels
    time = kernel.estimate
    assert x.nbytes / 1.8e12 < time.low < time.typical < time.high
    assert time.bound == kernel.bound
    assert record.estimate.typical == pytest.approx(time.typical + 8.6e-6)
    assert str(time).startswith("modelled")
    assert time.microseconds() in str(record)
    assert str(record.estimate) in str(record)


def test_launches_overlap_the_host_and_waits_do_not(simulator):
    x = sp.asarray(np.ones(8, np.float32))
    queued = profiled(lambda: [x + x for _ in range(10)])
    waited_for = profiled(lambda: [(x + x).get() for _ in range(10)])
    launch = queued.kernels[-1].estimate.typical
    assert queued.kernels[-1].bound == "launch"
    assert queued.estimate.typical == pytest.approx(10 * 8.6e-6 + launch, rel=0.02)
    assert waited_for.estimate.typical == pytest.approx(10 * (8.6e-6 + launch + 30e-6), rel=0.02)


def test_transfers_and_the_runtimes_copies_take_time(simulator):
    host = np.ones(10**7, np.uint8)
    x = sp.asarray(host)
    assert profiled(lambda: sp.asarray(host)).estimate.typical == pytest.approx(1e-3, rel=0.1)
    assert profiled(x.get).estimate.typical == pytest.approx(1e-3, rel=0.1)
    assert profiled(x.copy).estimate.typical > 8.6e-6 + x.nbytes / 5.2e12


def test_software_float64_is_charged(simulator):
    integers, reals = (sp.asarray(np.full(10**5, 3, dtype)) for dtype in (np.int64, np.float64))
    cheap, dear = (
        profiled(lambda x=x: x[::2] * x[::2]).kernels[-1].estimate for x in (integers, reals)
    )
    assert dear.typical > 1.1 * cheap.typical


def test_a_pickled_profile_keeps_its_figures(simulator):
    record = profiled(lambda: (sp.asarray(np.ones(100, np.float32)) * 2).get())
    loaded = pickle.loads(pickle.dumps(record))
    assert (loaded, loaded.estimate, str(loaded)) == (record, record.estimate, str(record))


def test_cpu_and_old_pickles_have_no_estimate():
    with sp.use_device("cpu"):
        record = profiled(lambda: sp.csr_array(np.eye(3)) @ np.ones(3))
    for profile in (record, pickle.loads(RELEASED_PROFILE)):
        assert profile.estimate is None
        assert {(kernel.estimate, kernel.bound) for kernel in profile.kernels} == {(None, None)}
        assert "spmv" in str(profile)
        assert "modelled" not in str(profile)
