"""The record of one model. Pages, the index, the terminal, Markdown and the diff all read this and nothing else."""

from msgspec import Struct

from reportgen.core.model import Finding, Fingerprint, Format, Graph, Metadata, PackedFile, Signature
from reportgen.core.record.architecture import Architecture
from reportgen.core.record.budgets import BudgetCheck
from reportgen.core.record.changes import ModelDiff
from reportgen.core.record.container import ContainerInfo, Copies
from reportgen.core.record.conversion import Conversion
from reportgen.core.record.cost import Cost, QuantizationSummary
from reportgen.core.record.device import Deployment, Memory, SignatureUse, Target
from reportgen.core.record.graphs import GraphInterface
from reportgen.core.record.ports import Port
from reportgen.core.record.verification import Verification

SCHEMA_VERSION = 1


class Report(Struct, kw_only=True):
    schema_version: int
    source: str
    sha256: str
    bytes: int
    format: Format
    inputs: list[Port]
    outputs: list[Port]
    op_counts: dict[str, int]
    parameters: int | None
    macs: int | None
    findings: list[Finding]
    quantization: QuantizationSummary
    cost: Cost
    details: dict[str, str] = {}
    signatures: list[Signature] = []
    snippets: dict[str, str] = {}
    memory: Memory | None = None
    deployment: Deployment | None = None
    targets: dict[str, Target] = {}
    budgets: list[BudgetCheck] = []
    signature_uses: list[SignatureUse] = []
    """Empty unless there are several. The figures above are then those of subgraph 0."""
    metadata: Metadata | None = None
    packed_files: list[PackedFile] = []
    other_files: list[PackedFile] = []
    nearby_labels: list[PackedFile] = []
    container: ContainerInfo | None = None
    copies: Copies | None = None
    """Only in a build."""
    interface: GraphInterface | None = None
    conversion: Conversion | None = None
    architecture: Architecture | None = None
    fingerprint: Fingerprint | None = None
    """None in the records of release 0.1.0."""
    verification: Verification | None = None
    """Only in a build whose settings give the model a reference."""
    changes: ModelDiff | None = None
    graphs: list[Graph]
