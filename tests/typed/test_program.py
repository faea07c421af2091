"""The stubs say what the code does."""

import ast
import inspect
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from typed import program

import npsparse as sp


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize("part", [program.arrays, program.matrices, program.construction])
def test_each_asserted_type_is_the_real_one(part, monkeypatch):
    def assert_type(value, expected):
        assert type(value) in (get_args(expected) or [expected])
        return value

    monkeypatch.setattr(program, "assert_type", assert_type)
    with sp.use_device("cpu"):
        part(np.arange(9.0).reshape(3, 3))


def test_the_stub_of_the_functions_has_their_parameters():
    stub = Path(sp._construct.__file__).with_suffix(".pyi")
    for node in ast.parse(stub.read_text()).body:
        if isinstance(node, ast.FunctionDef):
            declared = [*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs]
            real = inspect.signature(getattr(sp, node.name)).parameters
            assert [parameter.arg for parameter in declared] == list(real), node.name
