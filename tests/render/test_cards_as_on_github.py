"""Cards against cmarkgfm, which is GitHub's own parser."""

import re
import textwrap
from html.parser import HTMLParser

import cmarkgfm
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.render.cards.prose import clean_html, first_lines, title_of, to_html

_COMPARED = ("href", "src", "alt", "align", "start", "width")


class Outline(HTMLParser):
    """Tags, the attributes that matter, and words."""

    def __init__(self, html):
        super().__init__()
        self.parts, self.in_code = [], False
        self.feed(re.sub("</?span>", " ", html))

    def handle_starttag(self, tag, attributes):
        self.in_code |= tag == "pre"
        if tag == "input":
            self.parts.append("☑" if "checked" in dict(attributes) else "☐")
        else:
            self.parts.append((tag, sorted(pair for pair in attributes if pair[0] in _COMPARED)))

    def handle_startendtag(self, tag, attributes):
        self.handle_starttag(tag, attributes)

    def handle_endtag(self, tag):
        self.in_code &= tag != "pre"
        self.parts.append(f"</{tag}>")

    def handle_data(self, data):
        self.parts += [data.rstrip()] if self.in_code else data.split()


def assert_as_on_github(text):
    theirs = cmarkgfm.github_flavored_markdown_to_html(text, cmarkgfm.Options.CMARK_OPT_UNSAFE)
    assert Outline(to_html(text)).parts == Outline(theirs).parts


TABLE = "| a | b |\n|:--|--:|\n| 1 | `x\\|y` |"
BLOCKS = [
    "Some text",
    "Two lines  \nof *text*",
    "# Title",
    "### Closed ###",
    "Underlined\n===",
    "#hashtag",
    "***",
    TABLE,
    "a | b\n- | -\n1 | 2".replace("- | -", "--|--"),
    "- one\n- two",
    "* one\n  * inner\n    * innermost\n* two",
    "1. one\n\n2. two",
    "3) three\n4) four",
    "1. Run\n   ```sh\n   make  <all>\n\n   make test\n   ```\n2. Done",
    "```python\n# no heading\n- no list\n```",
    "~~~\n```\n~~~",
    "> quoted\nand lazy",
    "> - in a\n> - quote",
    "<!-- a\n\ncomment -->",
    f"<details>\n<summary>More</summary>\n\n{TABLE}\n\n</details>\n",
    '<div align="center">\n\n**Bold**\n\n- item\n\n</div>\n',
    '<p align="center"><img src="a.png" width="40"></p>\n',
]
# After a rule, cmark overlooks the blank line that makes a list loose. HTML there would swallow the next item.
IN_ITEMS = [block for block in BLOCKS if not block.startswith(("***", "<"))]


@pytest.mark.parametrize(
    "text",
    [
        *BLOCKS,
        "    indented\n\n    code\ntext",
        "- [x] done\n- [ ] to do",
        "- item\n\n      code in it",
        "-\n  late start",
        "In 2019.\n2020. was next",
        "~~gone~~, snake_case_name, 2*3*4, **bold *and* more**, ***both***, __init__",
        "a\\\nb \\* \\< \\$ C:\\models\\net",
        "See https://example.com/a_b_c, www.example.com and <https://example.org>.",
        "[text][ref] and [ref] ![alt](a.png)\n\n[ref]: https://example.com",
        "[![badge](b.svg)](https://example.com) a < b & c &amp; &copy; <kbd>Ctrl</kbd> ``a ` b``",
        "| a |\n|---|\n| 1 |\nno pipe",
        "| a | b |\n|---|\nno table",
        "| a | b |\n|---|---|\n| 1 |\n| 1 | 2 | 3 |",
        "```\nnever closed",
    ],
)
def test_chosen_cards(text):
    assert_as_on_github(text)


def in_item(text):
    return "- Item\n" + textwrap.indent(text, "  ")


def in_quote(text):
    return textwrap.indent(text, "> ", lambda _: True) + "\n"


def one_after_another(blocks):
    return st.lists(st.tuples(blocks, st.sampled_from(["\n", "\n\n"])), min_size=1, max_size=4).map(
        lambda pairs: "".join(map("".join, pairs)).rstrip("\n") + "\n"
    )


@settings(max_examples=400)
@given(
    one_after_another(
        st.sampled_from(BLOCKS)
        | one_after_another(st.sampled_from(IN_ITEMS)).map(in_item).map(lambda text: text + "\n")
        | one_after_another(st.sampled_from(BLOCKS)).map(in_quote)
    )
)
def test_generated_cards(text):
    assert_as_on_github(text)


def test_contents_links_lead_to_headings_and_dead_ones_are_text():
    html = clean_html(
        "[a](#how-to-use-it) [b](#größe-1) [c](#Own) [d](#gone) note[^1]\n\n"
        '# How to *use* it?\n## Größe\n## Größe\n<a name="own"></a>\n\n[^1]: Small print.'
    )
    links, ids = re.findall('href="#([^"]*)"', html), re.findall(' id="([^"]*)"', html)
    assert len(links) == 5
    assert set(links) <= set(ids)
    assert len(ids) == len(set(ids))


def test_alerts_and_emoji():
    html = clean_html("> [!WARNING]\n> Hot :fire: at 10:30:00")
    assert re.search(r'class="alert-warning">\s*<p><strong>Warning</strong></p>\s*<p>Hot 🔥 at 10:30:00', html)


def test_title_and_first_lines_pass_over_badges():
    html = clean_html(
        "# The *net*\n[![ci](a.svg)](https://example.com) [Paper](https://example.org)\n\nIt sees &\nhears."
    )
    assert (title_of(html), first_lines(html)) == ("The net", "It sees & hears.")


def test_deep_nesting_is_cut_short():
    assert clean_html(">" * 5000 + " deep").count("<blockquote>") == 20
