"""What is published of a tool's words."""

from pathlib import Path

import pytest

from reportgen.formats.tflite.targets.native import publishable


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("Could not open '/home/ann/my nets/a.tflite'.", "Could not open 'the file'."),
        ("Cannot load /home/ann/lib/x.so at 0x7f8b1109db8c", "Cannot load x.so at an address."),
        (r"Cannot load C:\Users\ann\x.dll", "Cannot load x.dll."),
        ("tflite/kernels/add.cc:12 a != b (1 != 2)\nNode 3 failed.Node 3 failed.", "a != b (1 != 2). Node 3 failed."),
        ("No Flex. See instructions: https://a.org/ops_selectNode 1 failed.", "No Flex. Node 1 failed."),
        ("Tensor block/conv/bias is too small", "Tensor block/conv/bias is too small."),
    ],
)
def test_no_folder_address_or_repeat_is_left(said, shown):
    assert publishable(said, Path("/home/ann/my nets/a.tflite")) == shown
