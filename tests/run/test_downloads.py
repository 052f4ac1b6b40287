import pytest

from reportgen import Settings, build
from tests.builders.tflite import convolutions


def links(tmp_path, address, **seeds):
    for folder, seed in seeds.items():
        convolutions(1, seed).save(tmp_path / f"models/{folder}/net 1.tflite")
    result = build(tmp_path / "models", tmp_path / "report.md", Settings(download_url=address), jobs=1)
    return [entry.download for entry in result.index.models], result.warnings


@pytest.mark.parametrize(
    ("address", "link"),
    [
        ("https://example.com/v1/", "https://example.com/v1/a/net%201.tflite"),
        ("https://example.com/v1?raw=true#top", "https://example.com/v1/a/net%201.tflite?raw=true#top"),
        ("https://example.com/get?file={name}", "https://example.com/get?file=net%201.tflite"),
        ("../files", "../files/a/net%201.tflite"),
    ],
)
def test_link(tmp_path, address, link):
    assert links(tmp_path, address, a=0) == ([link], [])


def test_only_copies_share_a_link(tmp_path):
    assert links(tmp_path, "files/{name}", a=0, b=0) == (["files/net%201.tflite"] * 2, [])
    found, [warning] = links(tmp_path, "files/{name}", c=1)
    assert (found, "same download link" in warning) == ([None] * 3, True)
