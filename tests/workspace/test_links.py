"""Nothing is removed through a link, or because something could not be read."""

import shutil

import pytest

from tests.support.repo import racks


@pytest.fixture
def built(repo):
    sections = {"slurm": {}, "gitops": {"repo": "https://git.example.com/fleet.git"}}
    return repo.start(sections, table=racks(2, 2)).generate()


@pytest.mark.parametrize("target", ["c", "_fleet"])
def test_an_alias_of_an_output_folder_is_left_alone(built, target):
    before = built.files(built.root / "output" / target)
    (built.root / "output/current").symlink_to(target)
    built.generate().run("generate", "--check")
    assert built.files(built.root / "output/current") == before


@pytest.mark.parametrize(
    ("stand_in", "cause"),
    [
        (lambda path: path.symlink_to("unmounted"), "neither a folder nor a link to one"),
        (lambda path: path.symlink_to(path.name), "neither a folder nor a link to one"),
        (lambda path: path.write_text("../elsewhere"), "neither a folder nor a link to one"),
        (lambda path: path.mkdir(), "delete all of inventory/c"),
    ],
    ids=["dangling", "loop", "link-checked-out-as-a-file", "empty-submodule"],
)
def test_a_cluster_that_cannot_be_read_keeps_its_output_and_its_place_in_the_fleet(built, stand_in, cause):
    shutil.rmtree(built.config_file.parent)
    stand_in(built.config_file.parent)
    assert cause in built.refused()


def test_a_dangling_link_is_named_before_it_has_output_too(built):
    (built.root / "inventory/new").symlink_to("unmounted")
    assert "inventory/new: this is neither" in built.refused()


def test_a_renamed_cluster_whose_output_is_a_link_to_the_old_folder_loses_nothing(built):
    (built.root / "inventory/c").rename(built.root / "inventory/d")
    (built.root / "output/d").symlink_to("c")
    assert "this is a link to c" in built.refused()


def test_output_that_is_linked_elsewhere_is_written_but_not_removed(built):
    built.out.symlink_to(built.out.rename(built.root / "elsewhere"))
    built.generate(nodeLabels={})
    assert (built.root / "elsewhere/nodes").is_dir()
    assert "delete these yourself: slurm/" in built.configure(slurm=None).refused()
    shutil.rmtree(built.out / "slurm")
    built.generate()


def test_a_snapshot_behind_a_dangling_link_is_not_taken_for_none(built):
    snapshot = built.root / "inventory/c/snapshots/table.json"
    snapshot.unlink()
    snapshot.symlink_to("unmounted")
    assert "table.json: cannot be read" in built.refused("snapshot", "c", "--from", built.root / "table.in")


def test_init_replaces_no_dangling_link(repo):
    (repo.root / "Makefile").symlink_to("unmounted")
    repo.run("init", "c", "--from", repo.file("racks.csv", racks(2)))
    assert (repo.root / "Makefile").is_symlink()
