"""A runtime's refusal to run a model."""

from reportgen.errors import ModelError

_LONGEST_DETAIL = 400


class Refusal(ModelError):
    def __init__(self, summary: str, detail: str) -> None:
        super().__init__(summary, detail)
        self.summary = summary
        self.detail = " ".join(detail.split())[:_LONGEST_DETAIL]
        """In the runtime's words, which may quote samples, constants and paths. It is never published."""

    def __str__(self) -> str:
        return f"{self.summary}: {self.detail}"
