"""The command line. Each command imports what it needs when it runs, since start-up time is most of a small build."""

import gc
import io
import os
import sys


def main() -> None:
    gc.set_threshold(2_000_000)  # a build makes millions of objects and next to no cycles
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # looking for them reads every installed package
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal is UTF-8
    from topoform.cli.group import topoform

    try:
        topoform(prog_name="topoform")
    finally:
        gc.freeze()  # or the interpreter would search them all once more as it exits
