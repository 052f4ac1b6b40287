"""Each variable's statistics, against the values that TensorFlow saved."""

import numpy as np
import pytest
import tensorflow as tf

from reportgen import read_model
from tests.support import codes

v1 = tf.compat.v1
VALUES = np.arange(24, dtype="float32").reshape(6, 4) - 3


def checkpoint(prefix, version=v1.train.SaverDef.V2, resources=False):
    with tf.Graph().as_default(), v1.Session() as session:
        whole = v1.get_variable("whole", initializer=VALUES, use_resource=resources)
        split = v1.get_variable(
            "split",
            VALUES.shape,
            initializer=lambda shape, dtype, partition_info: VALUES[partition_info.var_offset[0] :][: shape[0]] * 2,
            partitioner=v1.fixed_size_partitioner(2),
            use_resource=resources,
        )
        tf.matmul(v1.placeholder(tf.float32, [1, 6], "x"), whole + split, name="y")
        session.run(v1.global_variables_initializer())
        v1.train.Saver({"saved_under_another_name": whole, "split": split}, write_version=version).save(
            session, str(prefix)
        )
    return prefix


def ranges(report):
    variables = (tensor for tensor in report.graphs[0].tensors if tensor.kind == "variable")
    return {tensor.name: tensor.weights and (tensor.weights.min, tensor.weights.max) for tensor in variables}


@pytest.mark.parametrize(("version", "resources"), [(1, False), (2, False), (2, True)])
def test_checkpoint_by_its_prefix(tmp_path, version, resources):
    report = read_model(checkpoint(tmp_path / "model.ckpt-7", version, resources))
    assert report.source == "model.ckpt-7.meta"
    # TensorFlow's reader gives no partitioned variable of the old format.
    parts = [(-6, 16), (18, 40)] if version == 2 else [None, None]
    assert ranges(report) == {"whole": (-3, 20), "split/part_0": parts[0], "split/part_1": parts[1]}
    assert {file.role for file in report.other_files} == {"variables"}
    assert "variables-incomplete" not in codes(report)
    assert bool(report.fingerprint.unread) == (version == 1)


def test_missing_or_damaged_checkpoint_is_said(tmp_path):
    checkpoint(tmp_path / "model")
    (tmp_path / "model.data-00000-of-00001").write_bytes(b"cut")
    damaged = read_model(tmp_path / "model.index")
    assert ("variables-damaged" in codes(damaged), set(ranges(damaged).values())) == (True, {None})
    (tmp_path / "model.index").unlink()
    assert "checkpoint-missing" in codes(read_model(tmp_path / "model.meta"))


def test_saved_model(tmp_path):
    module = tf.Module()
    module.first, module.second = tf.Variable(VALUES, name="a"), tf.Variable(-VALUES, name="b")
    module.serve = tf.function(lambda x: x @ (module.first - module.second), input_signature=[tf.TensorSpec([1, 6])])
    tf.saved_model.save(module, str(tmp_path), module.serve)
    report = read_model(tmp_path)
    assert ranges(report) == {"a": (-3, 20), "b": (-20, 3)}
    assert sum(share.bytes for share in report.cost.file_bytes) == report.bytes
