"""Which of TensorFlow's ops only compute. An op that is not known to is taken to do more."""

import re
from functools import cache
from typing import Any

from reportgen.formats.graphdef.read.private_api import op_definition
from reportgen.formats.graphdef.read.runtime import DataType

# These have state, or take text or handles, and keep to memory all the same.
_KEEP_TO_MEMORY = re.compile(
    r"""
    (Stateless)?(If|While|Case) | For | (Stateful)?PartitionedCall | BatchFunction | MapDefun | DeviceIndex
    | Assert | Print | CheckNumerics(V2)? | Empty | DeepCopy | GuaranteeConst | Timestamp
    | Variable(V2|Shape)? | (Destroy)?TemporaryVariable | VarHandleOp | VarIsInitializedOp | DisableCopyOnRead
    | (Read|Assign|AssignAdd|AssignSub)VariableOp | Resource(Gather|Scatter|StridedSliceAssign|CountUpTo)\w*
    | Tensor(Array|List|Map)\w* | EmptyTensor(List|Map) | Stack(Push|Pop|Close)?(V2)? | Optional\w+
    | RaggedTensor(To|From)Variant | RaggedCross | SparseCross\w* | \w+SetOperation | Deserialize(Many)?Sparse
    | (Anonymous)?(Mutable(Dense)?)?HashTable\w* | LookupTable\w+ | InitializeTable(V2)?
    | Random(Uniform(Int)?|StandardNormal|Shuffle|Gamma|Poisson(V2)?|Crop) | (Parameterized)?TruncatedNormal
    | Multinomial | Stateful(Uniform|StandardNormal|TruncatedNormal)\w* | Rng(ReadAnd)?Skip | StatelessRandomGetAlg
    | Parse(Single)?(Sequence)?Example(V2)? | ParseTensor | SerializeTensor | Fingerprint | ExtractJpegShape
    | Decode(AndCrop)?Jpeg | Decode(Png|Bmp|Gif|WebP|Image|Wav|CSV|Base64|Compressed|JSONExample|(Padded)?Raw)
    | Encode(Jpeg|Png|Wav|Base64) | AsString | Substr | (Reduce|UnsortedSegment)Join | Unicode\w+
    | String(Split(V2)?|Join|Lower|Upper|Strip|Length|Format|NGrams|ToNumber|ToHashBucket\w*)
    | (Static)?Regex(Replace|FullMatch) | (Scalar|Histogram|Merge)Summary
    | CudnnRNN(Backprop)?(V\d)?
    """,
    re.VERBOSE,
)
# Nothing in their definitions shows that these run other code or reach other machines.
_RUN_OTHER_CODE = re.compile(r"SymbolicGradient|\w*(TPU|Xla|Collective|Nccl|DTensor|Dataset)\w*")
_HANDLES_AND_TEXT = {DataType.Value(name) for name in ("DT_STRING", "DT_RESOURCE", "DT_VARIANT")}
_TEXT_THAT_NAMES_NO_FILE = frozenset(
    """bad_indices_policy data_format src_format dst_format equation frame_name message activation_mode fused_ops
    interpolation fill_mode kernel_type noise""".split()  # noqa: SIM905
)


@cache
def only_computes(op: str) -> bool:
    definition = op_definition(op)
    if definition is None or _RUN_OTHER_CODE.fullmatch(op):
        return False
    return bool(_KEEP_TO_MEMORY.fullmatch(op)) or _cannot_name_a_file(definition)


def _cannot_name_a_file(definition: Any) -> bool:
    free_text = {
        attribute.name
        for attribute in definition.attr
        if "func" in attribute.type or ("string" in attribute.type and not attribute.HasField("allowed_values"))
    }
    types = {argument.type for argument in (*definition.input_arg, *definition.output_arg)}
    return not definition.is_stateful and free_text <= _TEXT_THAT_NAMES_NO_FILE and types.isdisjoint(_HANDLES_AND_TEXT)
