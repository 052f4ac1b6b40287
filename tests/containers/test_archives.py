"""Archives are like folders, but what is wrong with one costs a build nothing."""

import io
import os
import random
import tarfile
import tempfile
import zipfile

import pytest

from reportgen import ModelError, UsageError, build, limits, read_model
from reportgen.discover.locate import locate_model
from tests.builders.tflite import convolutions
from tests.containers.finding import found_in, sha256, unpacked_by_pasted_code
from tests.containers.making import PACKERS, as_xxd, bundled, gzipped, litertlm, tarred, write, zipped
from tests.support import PROJECT

A, B = convolutions(1).bytes(), convolutions(2).bytes()
NOISE = random.Random(0).randbytes(50_000)


@pytest.mark.parametrize("name", PACKERS)
def test_every_archive_with_every_container_inside(tmp_path, name):
    files = {
        "assets/a.tflite": A,
        "assets/hands.task": bundled({"b.tflite": B}),
        "src/model.cc": as_xxd(B),
        "b.tflite.gz": gzipped(B),
        "inner.tgz": gzipped(tarred({"a.bytes": A})),
        "chat.litertlm": litertlm({"EMBEDDER": A}),
        "__MACOSX/assets/a.tflite": A,
        ".cache/a.tflite": A,
        "resources.pb": b"\n\x02\x08\x01",
        "empty.pb": b"",
        "net.onnx": b"\x08\x07",
        "main.c": b"int main() {}",
        "data.bin": NOISE,
    }
    expected = {
        f"{name}/assets/a.tflite": A,
        f"{name}/assets/hands.task/b.tflite": B,
        f"{name}/b.tflite.gz/b.tflite": B,
        f"{name}/chat.litertlm/tf_lite_embedder": A,
        f"{name}/inner.tgz/a.bytes": A,
        f"{name}/src/model.cc/g_model": B,
    }
    path = write(tmp_path / name, PACKERS[name](files))
    assert found_in(tmp_path) == ({source: sha256(content) for source, content in expected.items()}, {}, {})
    assert unpacked_by_pasted_code(path) == expected
    assert [locate_model(tmp_path / source).source for source in expected] == list(expected)


def test_app_with_thousands_of_members_and_a_model_under_any_name(tmp_path):
    files = {f"res/{number}.png": b"\x89PNG" for number in range(5000)} | {"res/x7.jpg": A}
    write(tmp_path / "app.apk", zipped(files))
    assert found_in(tmp_path) == ({"app.apk/res/x7.jpg": sha256(A)}, {}, {})


def test_bytes_and_bin_count_only_if_they_are_models(tmp_path):
    files = {
        "a.bytes": A,
        "b.BIN": B,
        "face.bytes": bundled({"a.tflite": A}),
        "firmware.bin": NOISE,
        "zeros.bin": bytes(99),
    }
    for name, content in (files | {"torch.bin": zipped({"data.pkl": NOISE}), "empty.bytes": b""}).items():
        write(tmp_path / name, content)
    assert found_in(tmp_path) == ({"a.bytes": sha256(A), "b.BIN": sha256(B), "face.bytes/a.tflite": sha256(A)}, {}, {})


def test_without_models_and_our_own_are_not_mentioned(tmp_path):
    for name, pack in PACKERS.items():
        write(tmp_path / name, pack({"notes.txt": NOISE}))
    for name, content in {
        "log.gz": gzipped(NOISE),
        "none.zip": zipped({}),
        "a.tflite": A,
    }.items():
        write(tmp_path / name, content)
    write(tmp_path / "old.zip", (PROJECT / "tests/stored/schema-1.zip").read_bytes())
    build(tmp_path / "a.tflite", tmp_path / "report.zip", jobs=1)
    assert found_in(tmp_path) == ({"a.tflite": sha256(A)}, {}, {})
    with pytest.raises(UsageError, match="zip archive with no model"):
        read_model(tmp_path / "a.zip")


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


WHOLE = {"a.tflite": A, "noise": NOISE, "last": b"."}
DAMAGED = {
    "cut.zip": zipped(WHOLE)[:30_000],
    "cut.tar": tarred(WHOLE)[:30_000],
    "cut.tgz": gzipped(tarred(WHOLE))[:30_000],
    "checksum.tgz": flipped(gzipped(tarred(WHOLE)), 30_000),
    "header.tar": tarred(WHOLE).replace(b"noise", b"NOISE"),
    "flipped.apk": flipped(zipped(WHOLE, zipfile.ZIP_STORED), 500),
    "cut.tflite.gz": gzipped(A + NOISE)[:30_000],
    "pointer.zip": b"version https://git-lfs.github.com/spec/v1\n",
    "pointer.cc": b"version https://git-lfs.github.com/spec/v1\n",
    "empty.aar": b"",
    "lost.zip": zipped({"a.tflite": b"<!DOCTYPE html>"}),
    "bomb.zip": zipped({"a.tflite": A + bytes(100 << 20)}, zipfile.ZIP_BZIP2),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_damage_is_skipped_in_a_folder_and_fails_if_named(tmp_path, name):
    path = write(tmp_path / name, DAMAGED[name])
    models, failed, skipped = found_in(tmp_path)
    assert (models, failed, [source.partition("/")[0] for source in skipped]) == ({}, {}, [name])
    assert found_in(path) == ({}, skipped, {})


def test_one_members_trouble_costs_the_others_nothing(tmp_path):
    packed = bytearray(zipped({"secret.tflite": NOISE, "a.tflite": A, "odd.zip": NOISE}))
    packed[packed.index(b"PK\x01\x02") + 8] |= 1
    path = write(tmp_path / "app.apk", packed)
    models, failed, skipped = found_in(path)
    assert (list(models), list(failed), list(skipped)) == (
        ["app.apk/a.tflite"],
        ["app.apk/secret.tflite"],
        ["app.apk/odd.zip"],
    )
    assert "encrypted" in failed["app.apk/secret.tflite"]
    assert read_model(path / "a.tflite").sha256 == sha256(A)


def test_bombs_are_refused_at_any_depth(tmp_path, monkeypatch):
    monkeypatch.setattr("reportgen.containers.allowance.most_inflated", lambda size: 1 << 20)
    monkeypatch.setattr(limits, "ARCHIVE_MEMBERS", 100)
    large = A + bytes(2 << 20)
    nested = A
    for _ in range(limits.BUNDLE_DEPTH + 1):
        nested = zipped({"inner.zip": nested})
    bombs = {
        "a.tflite.gz": gzipped(large),
        "a.tgz": gzipped(tarred({"zeros": bytes(2 << 20)})),
        "a.zip": zipped({"inner.zip": zipped({f"{number}.tflite": large[:500_000] for number in range(3)})}),
        "deep.zip": nested,
        "many.tar": tarred({str(number): b"" for number in range(101)}),
        "header.tgz": gzipped(tarred({"n" * (limits.HEADER_BYTES + 1): b""})),
        "filled.c": as_xxd(A).replace(b"[]", b"[99999999999]").partition(b";")[0] + b";",
    }
    for name, content in bombs.items():
        write(tmp_path / name, content)
    models, failed, skipped = found_in(tmp_path)
    assert (models, failed, sorted(source.partition("/")[0] for source in skipped)) == ({}, {}, sorted(bombs))
    assert all("over reportgen's limit" in reason for reason in skipped.values())


def test_names_and_links_lead_nowhere_outside(tmp_path, monkeypatch):
    scratch = tmp_path / "deep/temporary"
    scratch.mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    outside = write(tmp_path / "outside.tflite", B)
    packed = io.BytesIO(tarred({"../../../up.tflite": A, "/home/alice/net.tflite": A, "C:\\x\\con.tflite": A}))
    with tarfile.open(fileobj=packed, mode="a") as archive:
        for name, kind, target in [
            ("soft.tflite", tarfile.SYMTYPE, str(outside)),
            ("hard.tflite", tarfile.LNKTYPE, str(outside)),
            ("copy.tflite", tarfile.LNKTYPE, "../../../up.tflite"),
        ]:
            link = tarfile.TarInfo(name)
            link.type, link.linkname = kind, target
            archive.addfile(link)
    path = write(tmp_path / "in/a.tgz", gzipped(packed.getvalue()))
    names = ["C:/x/con.tflite", "copy.tflite", "up.tflite", "~/net.tflite"]
    assert unpacked_by_pasted_code(path) == {f"a.tgz/{name}": A for name in names}
    assert "alice" not in repr(locate_model(path / "~/net.tflite").member)
    assert (os.listdir(scratch), sorted(tmp_path.rglob("*.tflite"))) == ([], [outside])


def test_no_room_to_unpack_is_a_failure(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    write(tmp_path / "a.zip", zipped({"a.tflite": A}))
    assert "temporary folder" in found_in(tmp_path)[1]["a.zip"]


def test_include_and_exclude_reach_members(tmp_path):
    write(tmp_path / "a.zip", zipped({"x/a.tflite": A, "drafts/b.tflite": B, "c.task": bundled({"d.lite": A})}))
    write(tmp_path / "cut.task", bundled({"d.lite": A})[:99])

    def sources(**settings):
        models, failed, _ = found_in(tmp_path, **settings)
        return [*models, *failed]

    assert sources(include=["*.tflite"], exclude=["drafts"]) == ["a.zip/x/a.tflite"]
    assert sources(include=["c.task"]) == sources(include=["*.lite"]) == ["a.zip/c.task/d.lite"]
    assert sources(exclude=["*.zip"]) == ["cut.task"]


def test_paths_into_an_archive(tmp_path):
    path = write(
        tmp_path / "a.zip", zipped({"x/a.tflite": A, "x/a.tflite2": B, "y/b.tflite": B, "y/cut.tflite": A[:99]})
    )
    assert list(found_in(path / "x")[0]) == ["a.zip/x/a.tflite", "a.zip/x/a.tflite2"]
    assert list(found_in(path / "x/a.tflite", path / "y/b.tflite")[0]) == ["a.zip/x/a.tflite", "a.zip/y/b.tflite"]
    with pytest.raises(UsageError, match=r"Did you mean 'a\.zip/y/b\.tflite'"):
        read_model(path / "b.tflite")
    with pytest.raises(ModelError, match=r"a\.zip/y/cut\.tflite: The file is cut short"):
        read_model(path / "y/cut.tflite")
    with pytest.raises(UsageError, match="itself a model"):
        read_model(write(tmp_path / "a.tflite", A) / "member")


def test_only_a_bundles_files_belong_to_its_models(tmp_path):
    bundle = bundled({"a.tflite": A, "geometry.binarypb": b"g"})
    files = {"m/b.tflite": B, "m/labels.txt": b"cat\ndog\n", "m/icon.png": b".", "labels.txt": b"x", "m/f.task": bundle}
    path = write(tmp_path / "app.apk", zipped(files))
    plain, bundled_model = read_model(path / "m/b.tflite"), read_model(path / "m/f.task")
    assert (plain.other_files, [(file.name, file.bytes) for file in plain.nearby_labels]) == ([], [("labels.txt", 8)])
    assert bundled_model.other_files == read_model(write(tmp_path / "f.task", bundle)).other_files
    assert ([file.name for file in bundled_model.other_files], bundled_model.nearby_labels) == (
        ["geometry.binarypb"],
        [],
    )


def test_links_to_ordinary_files_are_not_unpacked_again_and_again(tmp_path):
    packed = io.BytesIO(tarred({"zeros": bytes(2 << 20), "a.h": b"int a;", "more": bytes(2 << 20), "a.tflite": A}))
    with tarfile.open(fileobj=packed, mode="a") as archive:
        for number in range(100):
            link = tarfile.TarInfo(f"{number}.h")
            link.type, link.linkname = tarfile.LNKTYPE, "a.h"
            archive.addfile(link)
    write(tmp_path / "a.tgz", gzipped(packed.getvalue()))
    assert found_in(tmp_path) == ({"a.tgz/a.tflite": sha256(A)}, {}, {})


def test_name_that_is_no_utf8(tmp_path):
    write(tmp_path / "in" / os.fsdecode(b"caf\xe9.tflite.gz"), gzipped(A))
    [entry] = build(tmp_path / "in", tmp_path / "site", jobs=1).index.models
    assert entry.sha256 == sha256(A)
