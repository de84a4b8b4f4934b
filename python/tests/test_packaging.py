"""Installs the package outside the checkout, and runs the README's example on it."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import ladnn

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    subprocess.run(command, check=True, **options)


def pip(environment, *arguments, **options):
    run(
        sys.executable,
        "-m",
        "pip",
        "-q",
        "--python",
        environment / "bin/python",
        *arguments,
        **options,
    )


def make_environment(folder):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    return folder


def check_installs(wheel, folder, with_cuda):
    environment = make_environment(folder / "user")
    pip(environment, "install", "--no-compile", wheel)
    example = re.search(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text())[1]
    checks = f"""
import importlib.metadata, pathlib
package = pathlib.Path(ladnn.__file__).parent
assert package.is_relative_to({str(environment)!r})
assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
assert ladnn._core.WITH_CUDA == {with_cuda}
assert ladnn.__version__ == importlib.metadata.version("ladnn")
"""
    run(environment / "bin/python", "-c", example + checks, cwd=folder, env={})


def test_wheel(tmp_path):
    """It has CUDA if there is a toolkit, and then shows that it runs without a driver."""
    if "LADNN_WHEELS" not in os.environ:
        pytest.skip("needs the wheel of `make test-python`")
    (wheel,) = Path(os.environ["LADNN_WHEELS"]).glob("*.whl")
    check_installs(wheel, tmp_path, ladnn._core.WITH_CUDA)


def test_sdist_and_git_url(tmp_path):
    # As in an isolated build, it holds the declared requirements alone. Unlike there, its path is
    # the same for both builds, so that the second finds everything in the compiler cache.
    builder = make_environment(tmp_path / "builder")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    pip(builder, "install", "--no-compile", *project["build-system"]["requires"])
    run(sys.executable, "-m", "build", "--sdist", "--no-isolation", "-o", tmp_path, ROOT)
    (sdist,) = tmp_path.glob("*.tar.gz")

    for name, source in {"sdist": sdist, "git": f"git+{ROOT.as_uri()}"}.items():
        folder = tmp_path / name
        folder.mkdir()
        settings = os.environ | {"TMPDIR": str(folder), "CCACHE_BASEDIR": str(folder)}
        options = "--no-deps", "--no-build-isolation", "-Ccmake.define.LADNN_WITH_CUDA=OFF"
        pip(builder, "wheel", *options, "-w", folder, source, env=settings)
        check_installs(*folder.glob("*.whl"), folder, with_cuda=False)
