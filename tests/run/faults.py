"""Builds in which a worker goes wrong."""

from tests.builders.tflite import one_op
from tests.support import index_of, run, with_startup_code


def sabotage(tmp_path, module, function, fault, when='"bad" in repr(arguments)'):
    """An environment in which workers run `fault` before the function."""
    code = f"""
import sys
if sys.argv[:1] == ["-c"]:
    import os, time
    import reportgen.{module} as module
    original = module.{function}
    def sabotaged(*arguments):
        if {when}:
            {fault}
        return original(*arguments)
    module.{function} = sabotaged
"""
    return with_startup_code(tmp_path / "startup", code)


def build_beside_a_good_model(tmp_path, *flags, code=1, **options):
    one_op().save(tmp_path / "models/good.tflite")
    run("build", tmp_path / "models", "-o", tmp_path / "site", *flags, code=code, **options)
    index = index_of(tmp_path / "site")
    assert "good.tflite" in [entry["source"] for entry in index["models"]]
    return {item["source"]: item["reason"] for item in index["failed"]}
