"""Every kind of file that holds models. A file is of the first that recognises it."""

from reportgen.containers.arrays.container import Arrays
from reportgen.containers.base import Container
from reportgen.containers.bundle import Bundle
from reportgen.containers.gz import Gzip
from reportgen.containers.litertlm import LiteRtLm
from reportgen.containers.tar import Tar
from reportgen.containers.zip import Zip

CONTAINERS: dict[str, Container] = {row.name: row for row in (Bundle(), LiteRtLm(), Arrays(), Zip(), Tar(), Gzip())}
