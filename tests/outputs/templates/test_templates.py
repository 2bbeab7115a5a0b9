import configparser
import shutil

import pytest
import yaml

from tests.support.outside import ROOT
from tests.support.repo import racks, table
from topoform.outputs.templates import sandbox


@pytest.fixture
def cluster(repo):
    rows = (("n[9-10]", "s", "l1", "d1", 4), ("n11", "s", "l2", "d1", 4), ("cpu", "", "", "", ""))
    return repo.start({"templates": {"out.txt": "t.j2"}}, table=table(*rows))


def rendered(repo, template):
    repo.file("inventory/c/t.j2", template)
    return repo.generate().text("custom/out.txt")


def refused(repo, template):
    repo.file("inventory/c/t.j2", template)
    return repo.refused()


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{{ cluster }}: {{ nodes | join(' ') }}\n", "c: cpu n9 n10 n11\n"),
        (
            "{% for n in nodes[:2] %}{{ n.name }},{{ n.id }},{{ n.domain }},{{ n.gpus }};{% endfor %}",
            "cpu,,,0;n9,,d1,4;",
        ),
        ("{{ nodes[1].path | join('/') }} {{ nodes[0].path | length }}", "s/l1 0"),
        (
            "{% for s in switches %}{{ s.name }} {{ s.tier }} {{ s.parent }} {{ s.nodes | hostlist }};{% endfor %}",
            "s 1  n[9-11];l1 0 s n[9-10];l2 0 s n11;",
        ),
        ("{{ domains[0].name }} {{ domains[0].nodes | map(attribute='name') | hostlist }}", "d1 n[9-11]"),
        ("{{ switches | selectattr('tier', 'eq', 0) | hostlist }} {{ nodes | sum(attribute='gpus') }}", "l[1-2] 12"),
        ("\ufeffcaf\u00e9 <&>\r\n", "caf\u00e9 <&>\n"),
    ],
)
def test_a_template_sees_the_topology(cluster, template, text):
    assert rendered(cluster, template) == text


def test_templates_share_macros_anywhere_in_the_inventory(cluster):
    cluster.file("inventory/shared/macros.j2", "{% macro twice(x) %}{{ x }}{{ x }}{% endmacro %}")
    assert rendered(cluster, "{% from '../shared/macros.j2' import twice %}{{ twice(cluster) }}") == "cc"


@pytest.mark.parametrize(
    ("second_line", "message"),
    [
        ("{{ node }}", "'node' is undefined"),
        ("{{ nodes[0].rack }}", "has no attribute 'rack'"),
        ("{{ nodes[0].path[-1] }}", "an unplaced node has an empty path"),
        ("{{ [nodez] | hostlist }}", "'nodez' is undefined"),
        ("{% for %}", "Expected an expression"),
        ("{{ nodes | sorted }}", "No filter named 'sorted'"),
        ("{{ 1 // 0 }}", "ZeroDivisionError"),
        ("{% include 'none.j2' %}", "there is no file"),
        ("{% include 't.j2' %}", "calls itself"),
        # None of these could give the same file twice.
        ("{{ nodes | random }}", "No filter named 'random'"),
        ("{{ lipsum() }}", "'lipsum' is undefined"),
        ("{{ nodes | map(attribute='name') }}", "is not text"),
    ],
)
def test_an_error_is_at_the_templates_line(cluster, second_line, message):
    error = refused(cluster, f"fine\n{second_line}\n")
    assert "t.j2:2: " in error
    assert message in error


def test_an_error_in_an_included_file_is_at_that_files_line(cluster):
    cluster.file("inventory/c/part.j2", "\n\n{{ nope }}")
    assert "part.j2:3: " in refused(cluster, "{% include 'part.j2' %}")


def test_a_missing_template_is_an_error_at_its_key(cluster):
    assert "cluster.yaml:5:3: there is no file" in cluster.refused()


@pytest.mark.parametrize("path", ["../../secret.txt", "{root}/secret.txt", "link.j2", "up/secret.txt"])
def test_nothing_outside_the_inventory_is_read(cluster, path):
    secret = cluster.file("secret.txt", "hunter2")
    (cluster.root / "inventory/c/link.j2").symlink_to(secret)
    (cluster.root / "inventory/c/up").symlink_to(cluster.root.parent / cluster.root.name, target_is_directory=True)
    path = path.format(root=cluster.root)
    cluster.file("inventory/c/t.j2", f"{{% include '{path}' %}}")
    for template in ("t.j2", path):
        error = cluster.configure(templates={"out.txt": template}).run("generate", status=2).stderr
        assert "lies outside inventory/" in error
        assert not cluster.out.exists()


@pytest.mark.parametrize(
    "expression",
    ["env", "environ", "cycler.__init__.__globals__.os.environ", "nodes[0].of.__globals__", "''.__class__.__mro__"],
)
def test_the_environment_is_out_of_reach(cluster, expression):
    error = refused(cluster, f"{{{{ {expression} }}}}")
    assert "is undefined" in error or "is unsafe" in error


@pytest.mark.parametrize("name", ["../x", "/tmp/x", "a/../../x", "a//b", ".manifest", "a\\b", "", "a/"])
def test_nothing_is_written_outside_custom(cluster, name):
    cluster.file("inventory/c/t.j2", "x")
    assert "is not a plain path inside custom/" in cluster.configure(templates={name: "t.j2"}).refused()


@pytest.mark.parametrize("other", ["a/b", "A"])
def test_two_files_cannot_take_one_path(cluster, other):
    assert "also the name of another" in cluster.configure(templates={"a": "t.j2", other: "t.j2"}).refused()


@pytest.mark.parametrize(
    ("template", "message"),
    [
        (
            "\n{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
            "t.j2:2: the template ran",
        ),
        ("{% for a in range(99999) %}{{ 'x' * 99999 }}{% endfor %}", "writes more than 50,000,000 characters"),
        pytest.param(
            "{{ 'x' * 3 * 10**9 }}",
            "more than 512 MiB",
            marks=pytest.mark.skipif("sys.platform != 'linux'", reason="only Linux caps memory"),
        ),
    ],
)
def test_a_runaway_template_is_stopped(cluster, monkeypatch, template, message):
    if "ran" in message:
        monkeypatch.setattr(sandbox, "_SECONDS", 0.3)
    assert message in refused(cluster, template)


def test_diff_names_the_files_and_a_dropped_template_takes_its_file_along(cluster):
    rendered(cluster, "a")
    cluster.commit().file("inventory/c/t.j2", "b")
    assert cluster.diff()["consumers"] == {"Your templates": "change custom/out.txt"}
    assert not (cluster.generate(templates=None).out / "custom").exists()


def test_the_examples_give_files_of_their_formats(repo):
    shutil.copytree(ROOT / "inventory/superpod/templates", repo.root / "inventory/c")
    names = {"hosts.ini": "ansible.j2", "mpi": "mpi-hosts.j2", "targets.yaml": "prometheus.j2"}
    repo.start({"templates": names}, table=racks(2, 1, nvlink=True) + "login,,,,\n").generate()
    groups = configparser.ConfigParser(allow_no_value=True)
    groups.read_string(repo.text("custom/hosts.ini"))
    assert {name: list(groups[name]) for name in groups.sections()} == {
        "rack_r0": ["r0n1", "r0n2"],
        "rack_r1": ["r1n1"],
        "all:vars": ["cluster"],
    }
    assert repo.text("custom/mpi") == "r0n1 slots=8\nr0n2 slots=8\nr1n1 slots=8\n"
    assert yaml.safe_load(repo.text("custom/targets.yaml"))[2] == {
        "targets": ["r1n1:9400"],
        "labels": {"cluster": "c", "leaf": "r1", "root": "s0", "nvlink_domain": "nvl1"},
    }
