"""Settings, as they reach the pages."""

import pytest

from reportgen import UsageError, load_settings
from tests.links import Page
from tests.support import page_of, run


def test_settings_file_and_flags(models, tmp_path):
    (tmp_path / "reportgen.toml").write_text(
        'title = "Menagerie"\nexclude = ["other*"]\ndownload_url = "https://example.com/v1"\n',
        "utf-8-sig",
        newline="\r\n",
    )
    assert "2 models" in run("build", "models", cwd=tmp_path).stdout
    page = page_of(tmp_path / "site", "sub/third.tflite")
    assert ("https://example.com/v1/sub/third.tflite" in Page(page).links, "Menagerie" in page.read_text()) == (
        True,
        True,
    )
    run("build", "models", "--title", "Farm", "--download-url", "https://example.com/{name}", cwd=tmp_path)
    assert ("https://example.com/third.tflite" in Page(page).links, "Menagerie" in page.read_text()) == (True, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('titel = "x"', "no setting 'titel'. Did you mean 'title'"),
        ('[models."a.pb"]\noutput = ["y"]', "Did you mean 'outputs'"),
        ('exclude = "drafts"', r'exclude = \["drafts"\]'),
        ('[models."a.pb"]\ninputs = { x = [1, -1] }', r"inputs = \{ image"),
        ('[models.a.pb]\noutputs = ["y"]', "no setting 'pb'"),
        ('download_url = "javascript:alert(1)"', "must start with https://"),
        ("title = ", "not valid TOML"),
    ],
)
def test_wrong_settings_name_the_right_one(tmp_path, text, message):
    (tmp_path / "my.toml").write_text(text)
    with pytest.raises(UsageError, match=f"my.toml.*{message}"):
        load_settings(tmp_path / "my.toml")
