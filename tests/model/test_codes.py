import re

from tests.support.outside import ROOT
from topoform.model.codes import Code

SOURCE = "".join(path.read_text() for path in (ROOT / "generator").rglob("*.py"))


def test_every_finding_takes_its_code_from_the_list():
    assert re.findall(r'\b(?:Finding|about)\(\s*"[\w-]+"', SOURCE) == []


def test_the_list_holds_no_code_that_nothing_reports():
    assert set(Code.__members__) == set(re.findall(r"\bCode\.([A-Z0-9_]+)\b", SOURCE))
