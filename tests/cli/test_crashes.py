"""Exit status 1 means "differences found", so no crash may give it."""

import gzip
import os
import resource
import subprocess
import sys

import pytest

from tests.support.repo import COMMAND, racks

CRASH = """
from topoform.cli import main
from topoform.workspace import generate
def crash(*arguments):
    raise {error}
generate.generate = crash
main()
"""


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [("MemoryError", 3, "out of memory"), ("KeyError", 70, "KeyError"), ("EOFError", 70, "EOFError")],
)
def test_a_crash_has_a_status_of_its_own(error, status, message):
    command = [sys.executable, "-c", CRASH.format(error=error), "generate", "--check"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status
    assert message in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_small_cluster_builds_in_little_address_space(repo):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20))

    for arguments in (["init", "c", "--from", repo.file("racks.csv", racks(2))], ["generate"]):
        subprocess.run([*COMMAND, *arguments], cwd=repo.root, preexec_fn=limit, capture_output=True, check=True)
    assert repo.groups() == [["r0n1", "r0n2"]]


ENDING = """
import atexit
from topoform.cli import script
from topoform.workspace import generate
def provider_of_a_third_party(*arguments):
    print("buffered")
    atexit.register(print, "cleaned up")
    raise SystemExit({code!r})
generate.generate = provider_of_a_third_party
script()
"""


@pytest.mark.parametrize(("code", "status", "said"), [(3, 3, ""), (None, 0, ""), ("no key", 1, "no key\n")])
def test_the_quick_exit_loses_no_output_handler_or_status(code, status, said):
    command = [sys.executable, "-c", ENDING.format(code=code), "generate"]
    done = subprocess.run(
        command, capture_output=True, text=True, check=False, env=os.environ | {"PYTHONUNBUFFERED": ""}
    )
    assert (done.returncode, done.stdout, done.stderr) == (status, "buffered\ncleaned up\n", said)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_file_past_the_size_limit_is_called_that_though_memory_runs_out_first(repo):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20))

    (repo.root / "big.gz").write_bytes(gzip.compress(b"x" * (1 << 20)) * 300)
    script = "from topoform.formats.text import read_text; read_text('big.gz', limit=250 << 20)"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=repo.root, preexec_fn=limit, capture_output=True, check=False
    )
    assert b"larger than the limit of 250 MiB" in done.stderr
