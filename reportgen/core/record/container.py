"""The file that a model was found in, and the other places where it lies."""

from msgspec import Struct


class Section(Struct, omit_defaults=True):
    name: str
    kind: str
    bytes: int
    details: dict[str, str] = {}


class LanguageModel(Struct):
    """What a container tells a language model's runtime."""

    context_length: int | None = None
    """In tokens. It is the runtime's default, and the model may take more."""
    model_type: str | None = None
    vocabulary_size: int | None = None
    start_token: str | list[int] | None = None
    """A token is its text, or its ids."""
    stop_tokens: list[str | list[int]] = []
    sampler: dict[str, str | int | float] = {}
    prompt_affixes: dict[str, str] = {}
    """The markers around each role's turn. Other text, such as a system prompt, is left out."""
    jinja_template_bytes: int | None = None
    abilities: list[str] = []
    min_runtime_version: str | None = None


class ContainerInfo(Struct):
    """Of the innermost container."""

    kind: str
    title: str
    bytes: int
    member: str = ""
    """The end of the model's `source`."""
    details: dict[str, str] = {}
    sections: list[Section] = []
    """Only where all of the container is one product, as a bundle is and an archive is not."""
    language_model: LanguageModel | None = None


class Copies(Struct):
    """The build's other models with the same bytes."""

    count: int
    sources: list[str]
    """The first few, in order."""
