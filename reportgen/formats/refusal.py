"""One model cannot be run."""

from reportgen.errors import ModelError

_LONGEST_DETAIL = 400


class Refusal(ModelError):
    def __init__(self, model: str, reason: str, detail: str = "") -> None:
        super().__init__(model, reason, detail)
        self.model = model
        """Its path, as it was given."""
        self.reason = reason
        self.detail = " ".join(detail.split())[:_LONGEST_DETAIL]
        """In the runtime's words, which may quote samples, constants and paths. It is never published."""

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.model, self.reason, self.detail)))
