"""The docs' examples work, and their lists are whole."""

import re
import tomllib

from reportgen import Settings, load_settings
from tests.support import PROJECT


def example(page, language):
    return re.search(f"```{language}\n(.*?)```", (PROJECT / "docs" / page).read_text(), re.DOTALL)[1]


def test_python_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tests").symlink_to(PROJECT / "tests")
    exec(example("python-api.md", "python"), {})
    assert capsys.readouterr().out.endswith("[-128]\nsite/index.html []\nFalse\n")


def test_settings_example_loads_and_has_every_key(tmp_path):
    (tmp_path / "reportgen.toml").write_text(text := example("settings.md", "toml"))
    assert load_settings(tmp_path / "reportgen.toml").templates == str(tmp_path / "theme")
    assert set(tomllib.loads(text)) == set(Settings.__struct_fields__)


def test_links_lead_somewhere():
    for page in (PROJECT / "README.md", *PROJECT.glob("docs/*.md")):
        for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
