"""NumPy's own tests of `numpy.linalg`, as installed with it, run on ladnn's functions."""

import json
import os
import subprocess
import sys
from pathlib import Path

from numpy_redirect import NAMES


def test_numpys_linalg_tests_pass(device, tmp_path):
    counts = tmp_path / "counts.json"
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    command = [sys.executable, "-m", "pytest", "-q", "-c", os.devnull, "--tb=short"]
    command += ["-p", "no:cacheprovider", "-p", "numpy_redirect"]
    command += [f"--ladnn-device={device}", f"--ladnn-counts={counts}"]
    command += ["--pyargs", "numpy.linalg.tests.test_linalg"]
    subprocess.run(command, check=True, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path})
    calls = json.loads(counts.read_text())
    print("redirected calls:", calls)
    assert sorted(calls) == NAMES
