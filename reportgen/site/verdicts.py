"""Costly verdicts of targets' tools. They are kept apart from the pages, which change for many other reasons."""

from collections.abc import Iterable, Mapping

from reportgen.core.answers import SealedVerdict
from reportgen.core.record.device import Target
from reportgen.site.cache import fingerprint, program_fingerprint


class Verdicts:
    def __init__(self, earlier: Mapping[str, SealedVerdict] | None = None) -> None:
        self._earlier = earlier or {}
        self._used: dict[str, SealedVerdict] = {}

    def key(self, sha256: str, target: str, input_shapes: object) -> str:
        """Changes with the model, and with the version of any tool."""
        return fingerprint(program_fingerprint(), sha256, target, input_shapes)

    def recall(self, key: str) -> Target | None:
        found = self._used.get(key) or self._earlier.get(key)
        return found.target if found and found.seal == fingerprint(key, found.target) else None

    def remember(self, key: str, target: Target) -> None:
        self._used[key] = SealedVerdict(target, fingerprint(key, target))

    def keep(self, keys: Iterable[str]) -> None:
        """Those behind a page that is reused."""
        for key in keys:
            if target := self.recall(key):
                self.remember(key, target)

    def used(self) -> dict[str, SealedVerdict]:
        return dict(sorted(self._used.items()))
