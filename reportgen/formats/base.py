"""What the rest of reportgen asks of a format."""

from reportgen.formats.traits import Traits


class Format:
    def __init__(self, traits: Traits) -> None:
        self.traits = traits
