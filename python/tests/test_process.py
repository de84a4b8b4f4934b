"""NumPy's memory, threads, and the other libraries in the process."""

import concurrent.futures
import subprocess
import sys
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import ladnn
from calls import dominant, gaussian


def python(code):
    subprocess.run([sys.executable, "-c", code], check=True, timeout=300)


def test_input_is_not_copied_and_memory_comes_from_numpy():
    a = gaussian((20000, 8, 8))[::-1, ::2, ::-2]
    a.flags.writeable = False
    tracemalloc.start()
    result = ladnn.det(a)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.flags.owndata
    assert result.nbytes <= peak < a.nbytes / 2
    np.testing.assert_allclose(result, np.linalg.det(a), atol=1e-12)


@pytest.mark.parametrize(
    "dtype", [[("x", ">c16")], [("pad", "u1"), ("x", "c16")], [("pad", "f8"), ("x", "c16")]]
)
def test_swapped_misaligned_and_fractionally_strided_arrays(dtype):
    a, field = dominant((2, 3, 3), "complex128"), np.zeros((2, 3, 3), dtype)["x"]
    field[...] = a
    np.testing.assert_array_equal(ladnn.inv(field), ladnn.inv(a))


def test_too_many_axes_are_refused():
    with pytest.raises(ladnn.LinAlgError, match="at most 8 axes"):
        ladnn.det(np.ones((1,) * 9))


def test_calls_leak_nothing():
    a = dominant((3, 3))
    ladnn.svd(a)
    before = sys.getallocatedblocks(), sys.getrefcount(a)
    for _ in range(2000):
        ladnn.svd(a)
        ladnn.det_ex(a)
    assert sys.getallocatedblocks() < before[0] + 500
    assert sys.getrefcount(a) == before[1]


def test_each_layout_gets_its_own_workspace():
    """There are more of them than are remembered, and the larger come later."""
    a = gaussian((140, 140))
    for dtype in "float32", "float64":
        for n in range(2, 140):
            b = a[:n, :n].astype(dtype)
            x = ladnn.solve(b, b[:, 0])
            assert abs(b @ x - b[:, 0]).max() < 30 * n * np.finfo(dtype).eps * abs(x).sum()


def test_the_gil_is_released():
    """With forced switches put off, the other thread can only run if the call lets it."""
    a, go, ran = gaussian((200, 200)), threading.Event(), []
    other = threading.Thread(target=lambda: (go.wait(), ran.append(True)))
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        go.set()
        assert any(ladnn.svd_ex(a) and ran for _ in range(500))
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.parametrize("n", [5, 40])
def test_threads_give_the_bits_of_a_serial_run(target, n):
    inputs = [target.put(gaussian((30, n, n), seed=seed)) for seed in range(4)] * 4

    def work(a):
        return target.get(ladnn.eigh(a).eigenvectors), target.get(ladnn.inv(a))

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(work, inputs)), list(map(work, inputs)))


def test_frameworks_are_imported_only_on_demand():
    python("""
import ladnn, sys
ladnn.det([[1]])
assert not {"torch", "jax", "cupy"} & set(sys.modules)
""")


@pytest.mark.parametrize("imports", ["ladnn, torch", "torch, ladnn"])
def test_shares_a_process_with_other_blas_and_openmp(imports):
    python(f"""
import {imports}, numpy as np
for shape in (4000, 8, 8), (4, 200, 200):
    a = torch.randn(shape, dtype=torch.float64)
    for s in ladnn.svdvals(a), torch.linalg.svdvals(a), ladnn.svdvals(a.numpy()):
        np.testing.assert_allclose(s, np.linalg.svdvals(a.numpy()), atol=1e-11)
""")


def test_works_in_a_forked_child():
    python("""
import ladnn, multiprocessing, numpy as np
inputs = [np.random.default_rng(0).random(shape) for shape in [(5000, 4, 4), (8, 100, 100)]]
expected = list(map(ladnn.svdvals, inputs))
with multiprocessing.get_context("fork").Pool(1) as pool:
    for got, wanted in zip(pool.map_async(ladnn.svdvals, inputs).get(60), expected):
        np.testing.assert_allclose(got, wanted, atol=1e-12)
""")


def test_binaries_export_only_the_interface_and_need_no_nvidia_library():
    def output(*command):
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    module = Path(ladnn._core.__file__)
    (library,) = (module.parent / "lib").glob("libladnn.so*")
    assert output("nm", "-Dj", "--defined-only", module).split() == ["PyInit__core"]
    names = output("nm", "-DCj", "--defined-only", library).splitlines()
    assert [name for name in names if "ladnn::" not in name] == []
    loaded = output("ldd", module)
    assert "libscipy_openblas" in loaded
    assert [word for word in ("libcu", "libnv", "libopenblas", "not found") if word in loaded] == []
