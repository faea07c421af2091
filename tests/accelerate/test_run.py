"""`npsparse run` beside `python`."""

import subprocess
import sys

import pytest

from npsparse._cli import main

SHOW = """
import atexit, pickle, sys
class Own: ...
print(sys.argv, sys.path, sorted(globals()), __name__, __file__, __package__, type(__loader__))
print(__spec__ and __spec__.name, type(__builtins__))
atexit.register(lambda: print(type(pickle.loads(pickle.dumps(Own())))))
"""
FAIL = "def f():\n    raise OSError('mine') from KeyError(1)\nf()\n"


def launch(folder, *words):
    done = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


# A background job inherits an ignored SIGINT.
INTERRUPT = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.raise_signal(signal.SIGINT)
"""


@pytest.mark.parametrize(
    ("words", "source"),
    [
        ("box/__main__.py --report -m -- -h x", SHOW + FAIL),
        ("-m box --help -- a", SHOW + FAIL),
        ("box 1", SHOW + "sys.exit('stop')"),
        ("box/__main__.py", INTERRUPT),
        ("box/__main__.py", "x = (1\n"),
    ],
    ids=["script", "module", "folder", "Ctrl-C", "syntax"],
)
def test_it_behaves_as_python_does(words, source, tmp_path):
    (tmp_path / "box").mkdir()
    (tmp_path / "box/__main__.py").write_text(source)
    expected = launch(tmp_path, *words.split())
    assert expected[0] != 0
    assert launch(tmp_path, "-m", "npsparse", "run", *words.split()) == expected


def test_the_report_comes_last_and_spawned_workers_find_the_script(tmp_path):
    (tmp_path / "program.py").write_text("""
import multiprocessing, sys
def square(x): return x * x
if __name__ == "__main__":
    import numpy as np, scipy.sparse
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.map(square, [3]), (scipy.sparse.eye(10**5).tocsr() @ np.ones(10**5)).sum())
    sys.exit(7)
""")
    status, out, errors = launch(tmp_path, "-m", "npsparse", "run", "--report", "program.py")
    assert (status, out) == (7, "[9] 100000.0\n")
    assert ["sparse", "@", "vector", "npsparse", "1"] in [s.split()[:5] for s in errors.split("\n")]


SPIN = """
import os, time, numpy as np, scipy.linalg
square = np.ones((400, 400))
for multiply in (np.matmul, lambda a, b: scipy.linalg.blas.dgemm(1, a, b)):
    assert (multiply(square, square) == 400).all()
    start = time.process_time()
    time.sleep(0.3)
    print(time.process_time() - start)
print(os.environ.get("OPENBLAS_THREAD_TIMEOUT"), flush=True)
os.system("echo $OPENBLAS_THREAD_TIMEOUT")
"""


@pytest.mark.parametrize("chosen", [None, "30"])
def test_idle_blas_threads_sleep_unless_the_user_chose_their_time(chosen, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    monkeypatch.delenv("OPENBLAS_THREAD_TIMEOUT", raising=False)
    if chosen:
        monkeypatch.setenv("OPENBLAS_THREAD_TIMEOUT", chosen)
    (tmp_path / "program.py").write_text(SPIN)
    status, out, _ = launch(tmp_path, "-m", "npsparse", "run", "program.py")
    *spun, seen, inherited = out.split()
    assert (status, seen, inherited) == (0, str(chosen), chosen or "21")
    assert chosen or max(map(float, spun)) < 0.02


@pytest.mark.skipif(sys.version_info < (3, 11), reason="Python 3.10 may keep the dot in its paths")
def test_the_current_folder(tmp_path):
    (tmp_path / "__main__.py").write_text(SHOW)
    assert launch(tmp_path, "-m", "npsparse", "run", ".") == launch(tmp_path, ".")


def test_a_missing_script(tmp_path):
    status, _, errors = launch(tmp_path, "-m", "npsparse", "run", "absent.py")
    assert status == 2 and "can't open file" in errors and "Traceback" not in errors


@pytest.mark.parametrize("words", [[], ["--report"], ["-m"], ["--fast", "program.py"]])
def test_bad_usage(words, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["run", *words])
    assert "usage: npsparse run" in capsys.readouterr().err
