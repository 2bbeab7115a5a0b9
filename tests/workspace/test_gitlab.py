"""The jobs that `init --gitlab` writes, run by a shell against a real Git remote and a stand-in for GitLab's API."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from tests.support.outside import run
from tests.support.repo import entry, racks

MARKER = "<!-- topoform diff -->"
RECORD_OPTIONS = '#!/bin/sh\nenv | sed -n "s/^GIT_PUSH_OPTION_[0-9]=//p" >> options\n'


def job(repo, name, **variables):
    script = "\n".join(yaml.safe_load((repo.root / ".gitlab-ci.yml").read_text())[name]["script"])
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "MAKEFLAGS": ""} | variables
    return subprocess.run(["bash", "-ec", script], cwd=repo.root, env=env, capture_output=True, text=True, check=False)


def git(folder, *arguments):
    return run("git", "-C", folder, *arguments).stdout.strip()


@pytest.fixture
def project(repo):
    repo.configure(sources={"table": {"provider": "table"}}, slurm={}).snapshot(table=racks(4, 4))
    repo.run("init", "--gitlab")
    return repo.generate().commit()


def test_the_review_explains_the_change_and_fails_on_stale_output(project):
    base = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": git(project.root, "rev-parse", "HEAD")}
    project.file(".git/info/exclude", "topology-review.md\n")
    project.snapshot(table=racks(4, 5)).commit()
    assert "make generate must leave no change" in job(project, "topology-review", **base).stdout
    assert job(project.commit(), "topology-review", **base).returncode == 0
    assert "1 added: r1n5" in (project.root / "topology-review.md").read_text()
    project.generate(nodeLabels={}, serving={"m": entry(slices=3, placement={"onShortfall": "warn"})}).commit()
    assert job(project, "topology-review", **base).returncode == 1


def test_the_note_is_posted_once_and_then_updated(project):
    notes = [{"id": number, "author": {"id": 1}, "body": MARKER} for number in range(1, 151)]  # someone else's

    class GitLab(BaseHTTPRequestHandler):
        def answer(self):
            url = urlsplit(self.path)
            assert self.headers["PRIVATE-TOKEN"] == "token"
            assert url.path == "/user" or url.path.startswith("/projects/3/merge_requests/4/notes")
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
            reply = {"id": 7}
            if self.command == "POST":
                notes.append({"id": len(notes) + 1, "author": {"id": 7}, **sent})
            elif self.command == "PUT":
                notes[int(url.path.rpartition("/")[2]) - 1].update(sent)
            elif url.query:
                start = (int(parse_qs(url.query)["page"][0]) - 1) * 100
                reply = notes[start : start + 100]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_GET = do_POST = do_PUT = answer  # noqa: N815

    with HTTPServer(("127.0.0.1", 0), GitLab) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        variables = {"CI_API_V4_URL": f"http://127.0.0.1:{server.server_port}", "TOPOFORM_TOKEN": "token"}
        variables |= {"CI_MERGE_REQUEST_PROJECT_ID": "3", "CI_MERGE_REQUEST_IID": "4"}
        for text in ("", f"{MARKER}\nsecond"):
            project.file("topology-review.md", text)
            assert job(project, "topology-note", **variables).returncode == 0
        server.shutdown()
    assert [note["body"] for note in notes[149:]] == [MARKER, f"{MARKER}\nsecond"]


def test_the_refresh_opens_a_merge_request_for_what_changed_and_closes_it_again(project, tmp_path):
    remote = tmp_path / "fleet.git"
    run("git", "init", "--quiet", "--bare", remote)
    git(remote, "config", "receive.advertisePushOptions", "true")
    (remote / "hooks/pre-receive").write_text(RECORD_OPTIONS)
    (remote / "hooks/pre-receive").chmod(0o755)
    live = tmp_path / "live.csv"
    project.configure(sources={"table": {"provider": "table", "file": str(live)}})
    live.write_text(racks(4, 4))
    project.run("snapshot")
    project.generate().file("inventory/a-broken/cluster.yaml", "sources: {table: {provider: table}}\n")
    variables = {"TOPOFORM_TOKEN": "token", "CI_SERVER_URL": str(tmp_path), "CI_PROJECT_PATH": "fleet"}
    variables |= {"CI_SERVER_HOST": "example.com", "CI_DEFAULT_BRANCH": "main"}

    def refresh(nodes):
        live.write_text(nodes)
        return job(project, "topology-refresh", CI_COMMIT_SHA=git(project.root, "rev-parse", "HEAD"), **variables)

    project.commit()
    assert refresh(racks(4, 5)).returncode == 1
    assert "r1n[1-5]" in git(remote, "show", "topoform/c:output/c/slurm/topology.conf")
    assert {"merge_request.create", "merge_request.target=main"} <= set((remote / "options").read_text().split())
    project.file("inventory/a-broken/.no-refresh", "")
    project.commit()
    assert refresh(racks(4, 4)).returncode == 0
    assert git(remote, "branch") == ""


def test_runner_tags_and_a_pipeline_that_exists(repo):
    repo.run("init", "--gitlab", "--runner", "fabric,linux")
    assert yaml.safe_load((repo.root / ".gitlab-ci.yml").read_text())["topology-refresh"]["tags"] == ["fabric", "linux"]
    theirs = repo.file(".gitlab-ci.yml", "build: {script: make}\n")
    assert "does not run Topoform" in repo.run("init", "--gitlab").stderr
    assert theirs.read_text() == "build: {script: make}\n"
