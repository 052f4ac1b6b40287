"""Every kind of file that holds models. A file is of the first that recognises it."""

from reportgen.containers.base import Container
from reportgen.containers.bundle import Bundle

CONTAINERS: dict[str, Container] = {row.name: row for row in (Bundle(),)}
