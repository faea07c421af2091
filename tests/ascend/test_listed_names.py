"""The docs list the vendor's names that the Ascend sources use, and no others."""

import re

from ascend.device_rules import ROOT

FOLDERS = [
    "kernels/common",
    "kernels/ascend950",
    "kernels/ascend910b",
    "kernels/cube",
    "src/ascend",
    "src/ascend950",
    "src/ascend910b",
]
FILES = [path for folder in FOLDERS for path in (ROOT / folder).rglob("*")]
CODE = re.sub("//.*", "", "".join(f.read_text() for f in FILES if f.suffix in {".h", ".cpp"}))

TABLES = (ROOT / "docs/reference/vendor-names.md").read_text()
LISTED = set(re.findall(r"`(\w+)`", TABLES))


def test_every_name_in_use_is_listed():
    used = set(re.findall(r"\b(?:acl[A-Zr]|ACL_|asc_(?!simt)|PIPE_)\w+", CODE))
    used |= set(re.findall(r"AscendC::(\w+)", CODE))
    used |= set(re.findall(r"NPS_STEP\(\w+, (\w+)\)", CODE))
    assert used - LISTED == {"Instruction"}  # the parameter of NPS_STEP


def test_every_listed_name_is_in_use():
    # Its values are only ever given in braces.
    assert LISTED - set(re.findall(r"\w+", CODE)) == {"GatherMaskParams"}
