"""Programs and files from outside the project. Without one a test is skipped, except in CI, where it fails."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("TOPOFORM_SHARED", ROOT.parent / "shared"))


def missing(what):
    (pytest.fail if os.environ.get("CONFORMANCE_STRICT") else pytest.skip)(f"{what} is missing")


def program(name):
    places = [ROOT / ".tools/conda/bin", ROOT / ".tools/argocd/bin", os.environ["PATH"], "/usr/sbin"]
    return shutil.which(name, path=os.pathsep.join(map(str, places))) or missing(f"the program {name}")


def shared(path):
    return SHARED / path if (SHARED / path).exists() else missing(f"shared/{path}")


def sample(path):
    return shared(f"samples/{path}")


def run(*command, check=True, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300, check=False, **options)
    assert not check or done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


@contextmanager
def running(*command, log, **options):
    with Path(log).open("w") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=subprocess.STDOUT, **options)
        try:
            yield process
        finally:
            process.kill()
            process.wait()
