"""Optional tools. A test skips without one, except in CI, which must have them all."""

import importlib.util
import os

import pytest

IN_CI = bool(os.environ.get("REPORTGEN_REQUIRE_BROWSER"))


def lacking(reason):
    if IN_CI:
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def needs_tool(module):
    if importlib.util.find_spec(module) is None:
        lacking(f"{module} is not installed")
