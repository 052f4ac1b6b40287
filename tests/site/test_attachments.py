"""A single file replaces only what reportgen wrote whole for the same purpose."""

import shutil
import zipfile

import pytest

from reportgen import Settings, UsageError, build
from tests.builders.tflite import one_op
from tests.support import PROJECT, run

FORMS = ["report.md", "report.html", "report.zip"]
FIRST_RELEASES_SUMMARY = """## Model report

| Model | Format |
| --- | --- |
| `net.tflite` | TFLite |

### `net.tflite`

300 bytes, 1 op, arena 32 bytes

<!-- Written by reportgen -->
"""


@pytest.fixture
def model(tmp_path):
    return one_op().save(tmp_path / "models/net.tflite")


def assert_refused(model, output, reason):
    before = output.read_bytes()
    with pytest.raises(UsageError, match=reason):
        build(model, output, jobs=1)
    assert output.read_bytes() == before


@pytest.mark.parametrize("name", FORMS[:2])
def test_words_of_ones_own_anywhere_in_it_are_kept(model, tmp_path, name):
    output = build(model, tmp_path / name, jobs=1).open_this
    ours = output.read_text()
    for text in ("My notes\n" + ours, ours + "My notes\n", ours.replace("net.tflite", "my notes", 1)):
        output.write_text(text)
        assert_refused(model, output, "not all of it|was changed after")


def test_file_added_to_our_zip_is_kept(model, tmp_path):
    with zipfile.ZipFile(build(model, tmp_path / "report.zip", jobs=1).open_this, "a") as archive:
        archive.writestr("notes.txt", "mine")
    assert_refused(model, tmp_path / "report.zip", "was changed after")


@pytest.mark.parametrize(
    ("name", "alter"),
    [
        ("report.md", lambda raw: b"\xef\xbb\xbf" + raw.replace(b"\n", b"\r\n")),
        ("report.html", lambda raw: raw[: len(raw) // 2]),
        ("report.zip", lambda raw: raw[: len(raw) // 2]),
        ("report.zip", lambda raw: b""),
    ],
)
def test_own_file_is_replaced_with_other_line_ends_or_cut_short(model, tmp_path, name, alter):
    output = build(model, tmp_path / name, jobs=1).open_this
    ours = output.read_bytes()
    output.write_bytes(alter(ours))
    assert build(model, output, jobs=1).open_this.read_bytes() == ours


def test_own_file_is_replaced_whatever_the_templates(model, tmp_path):
    (tmp_path / "theme").mkdir()
    (tmp_path / "theme/base.html").write_text("<html>{{ site_title }}{% block main %}{% endblock %}</html>")
    for title in ("One", "Other"):
        build(model, tmp_path / "report.html", Settings(title=title, templates=str(tmp_path / "theme")), jobs=1)
    assert (tmp_path / "report.html").read_text().startswith("<html>Other")


def test_one_purpose_never_replaces_another(model, tmp_path):
    report = build(model, tmp_path / "release.html", jobs=1).open_this
    assert "is reportgen's report, not its diff" in run("diff", model, model, "-o", report, code=2).stderr
    run("diff", model, model, "-o", tmp_path / "changes.md")
    assert_refused(model, tmp_path / "changes.md", "is reportgen's diff")


def test_summary_replaces_no_file_of_the_same_build(model, tmp_path):
    run("build", model, "-o", tmp_path / "site", "--summary", tmp_path / "site/index.json", code=2)
    assert (tmp_path / "site/index.json").read_text().startswith("{")


def test_input_is_never_replaced(model, tmp_path):
    report = build(model, tmp_path / "report.zip", jobs=1).open_this
    assert_refused(report, report, "one of the inputs")


def test_files_of_the_first_release_are_told_from_notes(model, tmp_path):
    shutil.copyfile(PROJECT / "tests/stored/schema-1.zip", tmp_path / "report.zip")
    (tmp_path / "report.md").write_text(FIRST_RELEASES_SUMMARY)
    for name in ("report.zip", "report.md"):
        assert build(model, tmp_path / name, jobs=1).index.models
    for notes in ("## Notes\n\nMine.\n\n", "## Notes\n\n"):
        (tmp_path / "NOTES.md").write_text(notes + FIRST_RELEASES_SUMMARY)
        assert_refused(model, tmp_path / "NOTES.md", "not all of it")


def test_site_and_single_file_never_replace_each_other(model, tmp_path):
    assert_refused(model, build(model, tmp_path / "site", jobs=1).open_this, "not all of it")
    run("diff", model, model, "-o", tmp_path / "docs/index.html")
    with pytest.raises(UsageError, match="is in the way"):
        build(model, tmp_path / "docs", jobs=1)
