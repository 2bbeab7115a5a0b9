"""Runs the commands that a page of the documentation shows."""

import os
import re

from tests.support.outside import ROOT, run

GIT = {"GIT_CONFIG_GLOBAL": os.devnull} | {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "test"), ("EMAIL", "test@example.com"))
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def follow(page, folder, *programs):
    """What the page's shell blocks print, with these folders first on PATH."""
    env = GIT | {"PATH": os.pathsep.join([*map(str, programs), os.environ["PATH"]])}
    return run("sh", "-ec", "".join(blocks(page, "sh")), cwd=folder, env=env).stdout


def follow_readme(repo, programs, dump):
    repo.file("bin/sudo", f"#!/bin/sh\ncat {repo.file('dump', dump)}\n").chmod(0o755)
    (repo.root / "empty").mkdir()
    return follow("README.md", repo.root / "empty", repo.root / "bin", programs)
