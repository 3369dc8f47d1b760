"""Installs the build that IKRA_TEST_BUILD names into a folder outside the checkout, and then moves it."""

import atexit
import os
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["IKRA_TEST_BUILD"]).resolve()
SCRATCH = tempfile.TemporaryDirectory()
HOME = Path(SCRATCH.name)
PREFIX = HOME / "moved"
JOBS = str(os.cpu_count())
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]


def shell(*words, **environment):
    """Each command has a cache of its own, or it might never use the LLVM that it holds."""
    env = os.environ | {"IKRA_CACHE_DIR": tempfile.mkdtemp(dir=HOME)} | environment
    done = subprocess.run(list(map(str, words)), cwd=HOME, env=env, text=True, capture_output=True)
    if done.returncode:
        raise AssertionError(f"{words} gives {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def installed(name):
    (path,) = PREFIX.rglob(name)
    return path


def pkg_config(*words, prefix=PREFIX):
    (folder,) = prefix.rglob("pkgconfig")
    return shell("pkg-config", *words, PKG_CONFIG_PATH=str(folder)).split()


atexit.register(SCRATCH.cleanup)
shell("cmake", "--install", BUILD, "--prefix", HOME / "prefix")
(HOME / "prefix").rename(PREFIX)
