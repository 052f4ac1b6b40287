"""Limits in the settings."""

import pytest

from reportgen import Settings, UsageError, load_settings, read_model
from reportgen.core.record.budgets import parse_count, parse_size
from tests.builders.devices import int8_chain, open_image, two_sizes
from tests.builders.tflite import convolutions, dense, one_op
from tests.formats.tflite.targets.tools import needs_tool
from tests.support import index_of, page_of, run


@pytest.fixture
def held(tmp_path):
    """Gives each limit's figure and outcome."""

    def checks(builder, lines):
        (tmp_path / "limits.toml").write_text(f'[budgets."*.tflite"]\n{lines}')
        report = read_model(builder.save(tmp_path / "net.tflite"), load_settings(tmp_path / "limits.toml"))
        return [(check.value, check.outcome) for check in report.budgets]

    return checks


@pytest.mark.parametrize(
    ("written", "size"),
    [
        (4096, 4096),
        ("256 KiB", 262144),
        ("1MB", 10**6),
        ("1.5 mb", 1500000),
        ("64K", 65536),
        (" 1,024 bytes", 1024),
        (1e6, 10**6),
        ("0.1kB", 100),
    ],
)
def test_sizes_as_people_write_them(written, size):
    assert parse_size(written) == size


def test_counts_are_decimal():
    assert [parse_count(written) for written in ("1.5M", "250k", "2 G", "7B", 12)] == [
        1500000,
        250000,
        2 * 10**9,
        7 * 10**9,
        12,
    ]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ('file_size = "1,5 MB"', "is not a size"),
        ("file_size = -1", "is not a size"),
        ("file_size = nan", "is not a size"),
        ('macs = "1 MiB"', "is not a count"),
        ('runtime = "new"', "is not a runtime's version"),
        ("runtime = 2.10", "Write it like this"),
        ('ram = "1MB"', "Write it like this"),
        ("filesize = 1", "Did you mean 'file_size'"),
        ('runs_on = ["mikro"]', "Did you mean 'micro'"),
    ],
)
def test_mistakes(held, lines, words):
    with pytest.raises(UsageError, match=words):
        held(one_op(), lines)


def test_a_figure_may_reach_its_limit(held):
    size = len(convolutions(1).bytes())
    lines = f"file_size = {size}\nparameters = 147\nmacs = 9216"
    assert held(convolutions(1), lines) == [(size, "within"), (148, "exceeded"), (9216, "within")]


@pytest.mark.parametrize(("limit", "outcome"), [("1.14", "within"), ("1.9", "exceeded"), ("2.0.0", "within")])
def test_runtime(held, limit, outcome):
    assert held(dense(), f'runtime = "{limit}"') == [("1.14.0", outcome)]


def test_dearest_signature_counts(held):
    assert held(two_sizes(), "macs = 100") == [(4096, "exceeded")]


def test_what_cannot_be_known_is_not_within(held):
    assert held(open_image(), 'macs = "1T"\nram = { cpu = "1GB" }') == [(None, "unknown")] * 2


def test_budget_on_a_target_asks_its_tool(held):
    needs_tool("tflite_micro")
    lines = 'ram = { micro = 64 }\nflash = { micro = "1MB" }\nruns_on = ["micro"]'
    assert [outcome for _, outcome in held(int8_chain(), lines)] == ["exceeded", "within", "within"]
    assert [outcome for _, outcome in held(dense("float32"), lines)] == ["unknown", "unknown", "exceeded"]


def test_npu_budget_counts_what_vela_leaves_out(held, tmp_path):
    needs_tool("ethosu")
    npu = "ethos-u55-128"
    told = read_model(int8_chain().save(tmp_path / "a.tflite"), Settings(targets=[npu])).targets[npu]
    lines = f"ram = {{ {npu} = {told.ram_bytes} }}\nflash = {{ {npu} = {told.flash_bytes} }}"
    assert held(int8_chain(), lines) == [(told.whole_ram_bytes, "exceeded"), (told.whole_flash_bytes, "exceeded")]
    assert held(int8_chain("SIGN"), f'ram = {{ {npu} = "1GB" }}') == [(None, "unknown")]


def test_build_fails_after_the_report_is_written_and_again_when_unchanged(tmp_path):
    for name in ("small/a.tflite", "large/b.tflite"):
        convolutions(1).save(tmp_path / "models" / name)
    settings = tmp_path / "reportgen.toml"
    settings.write_text('[budgets.small]\nparameters = 100\n[budgets.tiny]\nmacs = 1\n[budgets."*"]\nfile_size = "1MB"')
    for _ in range(2):
        said = run("build", "models", "-j1", cwd=tmp_path, code=1).stderr
        assert "small/a.tflite: Parameters: 148. The budget for 'small' says 100." in said
        assert "'tiny' matches no model" in said
    assert [len(entry["findings"]) for entry in index_of(tmp_path / "site")["models"]] == [0, 1]
    assert "1,000,000 bytes" in page_of(tmp_path / "site", "large/b.tflite").read_text()
    settings.write_text("[budgets.small]\nparameters = 148")
    run("build", "models", "-j1", cwd=tmp_path)
