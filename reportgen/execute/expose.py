"""A copy of a model with inner tensors among its outputs, which no runtime reuses."""

import os
from collections.abc import Sequence
from pathlib import Path

from reportgen.errors import UsageError
from reportgen.execute.opening import open_model, require_signature, tensor_indices
from reportgen.settings import ModelSettings
from reportgen.site.attachments import Attachment


def expose_tensors(
    path: str | os.PathLike[str],
    copy: str | os.PathLike[str],
    tensors: Sequence[int | str],
    *,
    signature: str | None = None,
) -> list[int]:
    """Returns the copy's output tensors: the original's, then the new ones."""
    if not tensors:
        raise UsageError("Say which tensors to expose, with --tensor.")
    attachment = Attachment(Path(copy), "exposed copy", [Path(path)])
    with open_model(Path(path), ModelSettings(), signature) as runner:
        require_signature(runner, signature)
        original = runner.graph.outputs
        outputs = original + [index for index in tensor_indices(runner, tensors) if index not in original]
        with attachment.open() as file:
            runner.write_with_outputs(outputs, file, attachment.stamp)
    return outputs
