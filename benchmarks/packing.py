"""Models in each kind of container, and crowds of files that hold none."""

import random
import shutil
import zipfile

from tests.builders.tflite import with_outside_weights
from tests.containers.making import as_xxd, bundled, gzipped, litertlm, tarred, write, zipped
from tests.support import INT8

C_FUNCTION = """
/* Scales the samples of channel {0}. */
static const short table_{0}[] = {{1, 2, 3, 5, 8, 13, 21, 34, 55, {0}}};
int scale_{0}(struct buffer *in, int count) {{
    int total = 0;  // of all samples
    for (int i = 0; i < count; i++) {{
        if (in->data[i] < 0) {{
            log_error("sample %d of channel {0} is negative\\n", i);
            continue;
        }}
        total += in->data[i] * table_{0}[i % 10];
    }}
    return total;
}}
"""


def make_inputs(folder):
    chance = random.Random(0)
    # Weights of four bits, which pack about as well as real ones.
    chunk = bytes(value & 15 for value in chance.randbytes(1 << 20))
    large = with_outside_weights(folder / "large.tflite", 6, 2048, chunk).read_bytes()
    for size, model in (("small", INT8.read_bytes()), ("large", large)):
        for name, content in _packed(model).items():
            write(folder / size / name, content)
    for name, layers in (("25MB", 6), ("1GB", 256)):
        model = with_outside_weights(folder / "weights.tflite", layers, 2048, chunk)
        write(folder / f"{name}.litertlm", litertlm({"PREFILL_DECODE": model.read_bytes()}))
        model.unlink()
    for number in range(5000):
        text = "".join(C_FUNCTION.format(chance.randrange(999)) for _ in range(30))
        write(folder / f"5,000 C files/{number // 100}/{number}.c", text.encode())
    samples = {f"data/{number}.raw": chunk[number : number + 10_000] for number in range(20_000)}
    write(folder / "A zip of 20,000 files, 200 MB/data.zip", zipped(samples))
    write(folder / "A tar.gz of 20,000 files, 200 MB/data.tar.gz", gzipped(tarred(samples)))
    for crowd in folder.glob("*,000 *"):
        shutil.copyfile(INT8, crowd / "model.tflite")


def _packed(model):
    resources = {f"res/drawable/{number}.xml": b"<shape/>" * 50 for number in range(10_000)}
    return {
        "model.tflite": model,
        "model.bytes": model,
        "model.cc": as_xxd(model),
        "model.zip": zipped({"model.tflite": model}),
        "model.tar": tarred({"model.tflite": model}),
        "model.tar.gz": gzipped(tarred({"model.tflite": model})),
        "model.tflite.gz": gzipped(model),
        "model.task": bundled({"TF_LITE_PREFILL_DECODE": model}),
        "model.litertlm": litertlm({"PREFILL_DECODE": model}),
        "10,000 members.apk": zipped(resources | {"assets/model.tflite": model}, zipfile.ZIP_DEFLATED),
    }
