"""What members are called. Their stored names are anyone's text."""

import re
from collections.abc import Sequence

# Archives made from absolute paths keep them.
_HOME = re.compile(r"^(?:[a-z]:/|mnt/[a-z]/)?(?:home|users)/[^/]+(?=/)", re.I)


def plain_name(name: str) -> str:
    """A path that leads nowhere outside."""
    return "/".join(part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")) or "unnamed"


def without_home(name: str) -> str:
    return _HOME.sub("~", name)


def is_fit_to_quote(name: str) -> bool:
    """Whether code to paste may spell it, which it may not if that gives away more than the model's source."""
    plain = without_home(plain_name(name))
    return name in (plain, f"./{plain}")


def numbered(names: Sequence[str]) -> list[str]:
    """Each repeat gets a number of its own."""
    taken, last_numbers, result = set(names), dict[str, int](), []
    for name in names:
        free = name
        while name in last_numbers and free in taken:
            last_numbers[name] += 1
            free = f"{name}-{last_numbers[name]}"
        last_numbers.setdefault(name, 1)
        taken.add(free)
        result.append(free)
    return result
