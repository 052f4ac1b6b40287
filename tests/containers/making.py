"""Containers for tests and benchmarks, made by the standard library and by LiteRT-LM's own builder."""

import gzip
import io
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return packed.getvalue()


def bundled(files):
    """As MediaPipe writes a language model."""
    return bytes(4) + zipped(files, zipfile.ZIP_STORED)


def tarred(files, form=tarfile.PAX_FORMAT):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=form) as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return packed.getvalue()


def gzipped(content):
    return gzip.compress(content, 1, mtime=0)


PACKERS = {
    "a.zip": zipped,
    "a.APK": lambda files: zipped(files, zipfile.ZIP_STORED),
    "a.aar": lambda files: zipped(files, zipfile.ZIP_BZIP2),
    "a.aab": lambda files: zipped(files, zipfile.ZIP_LZMA),
    "a.tar": lambda files: tarred(files, tarfile.GNU_FORMAT),
    "a.tar.gz": lambda files: gzipped(tarred({f"./{name}": content for name, content in files.items()})),
    "a.tgz": lambda files: gzipped(tarred(files)),
}


def as_xxd(model, name="g_model"):
    rows = (model[start : start + 12].hex(" ") for start in range(0, len(model), 12))
    body = ",\n".join("  0x" + row.replace(" ", ", 0x") for row in rows)
    return f"unsigned char {name}[] = {{\n{body}\n}};\nunsigned int {name}_len = {len(model)};\n".encode()


def litertlm(models, metadata=None, tokenizer=None, weights=None, **system):
    """`models` and `weights` go by the names of the builder's model types."""
    import litert_lm_builder as lm

    with tempfile.TemporaryDirectory() as folder:

        def saved(name, content):
            return str(write(Path(folder, name), content))

        builder = lm.LitertLmFileBuilder()
        for key, value in system.items():
            dtype = {str: lm.DType.STRING, int: lm.DType.INT32, float: lm.DType.DOUBLE, bool: lm.DType.BOOL}[
                type(value)
            ]
            builder.add_system_metadata(lm.Metadata(key, value, dtype))
        if metadata is not None:
            builder.add_llm_metadata(saved("metadata.pb", metadata.SerializeToString()))
        if tokenizer:
            builder.add_sentencepiece_tokenizer(saved("tokenizer.spiece", tokenizer))
        for kind, model in models.items():
            builder.add_tflite_model(saved(f"{kind}.tflite", model), lm.TfLiteModelType[kind], backend_constraint="cpu")
        for kind, content in (weights or {}).items():
            builder.add_tflite_weights(saved(f"{kind}.weights", content), lm.TfLiteModelType[kind])
        packed = io.BytesIO()
        builder.build(packed)
    return packed.getvalue()


def llm_metadata(text):
    from google.protobuf import text_format
    from litert_lm_builder.runtime.proto.llm_metadata_pb2 import LlmMetadata

    return text_format.Parse(text, LlmMetadata())


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def files_in(folder, prefix=""):
    paths = sorted((path for path in folder.rglob("*") if path.is_file()), reverse=True)
    return {prefix + path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def run_pasted(scripts, folder):
    """In one process, since TensorFlow is slow to import. Each must leave the working folder as it was."""
    program = f"import os\nfor script in {list(scripts)!r}:\n    exec(script, {{}})\n    assert os.path.samefile('.', {str(folder)!r})"
    result = subprocess.run([sys.executable, "-"], input=program, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
