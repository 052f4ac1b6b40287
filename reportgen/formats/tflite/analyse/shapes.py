"""Put the shapes that tensors really get in place of those that the file stores."""

from dataclasses import replace

from msgspec import structs

from reportgen.core.answers import Allocation
from reportgen.core.model import Graph, Shape, Tensor, byte_size, is_open
from reportgen.core.ops import DETECTION_OP
from reportgen.core.topology import graphs_behind
from reportgen.formats.tflite.model import TfliteModel
from reportgen.formats.tflite.sizes import Shapes, has_open_input, resized_graphs, unsized_graphs


def with_real_shapes(model: TfliteModel, stated: Shapes, allocation: Allocation | None) -> TfliteModel:
    """An open shape that the runtime did not give is unknown, unless it follows an input of the stored size."""
    unsized = unsized_graphs(model, stated) | (allocation.example_graphs if allocation else set())
    resized = graphs_behind(model.graphs, unsized | resized_graphs(model, stated))
    known = _detection_shapes(model) | stated | (allocation.shapes if allocation else {})
    stale = resized | (_graphs_with_fixed_inputs(model) if allocation else set())
    graphs = [_reshaped(graph, at, known, at in stale) for at, graph in enumerate(model.graphs)]
    return replace(
        model,
        graphs=graphs,
        unsized_graphs=frozenset(unsized),
        stated_inputs=frozenset(stated),
        misstates_shapes=any(_misstates(model.graphs[at], graphs[at]) for at in set(model.entries) - resized),
    )


def _graphs_with_fixed_inputs(model: TfliteModel) -> set[int]:
    """Their open shapes depend on the data."""
    flexible = (at for at in model.entries if has_open_input(model.graphs[at]))
    return set(range(len(model.graphs))) - graphs_behind(model.graphs, flexible)


def _reshaped(graph: Graph, at: int, known: Shapes, is_stale: bool) -> Graph:
    """`is_stale` is said of the sizes that the file stores for open shapes."""
    follows_input = has_open_input(graph)

    def reshaped(tensor: Tensor) -> Tensor:
        if tensor.dtype == "resource" or tensor.weights:
            return tensor
        if (at, tensor.index) not in known:
            is_unknown = is_stale and is_open(tensor.shape)
            return structs.replace(tensor, assumed_shape=None, bytes=None) if is_unknown else tensor
        shape: Shape = [*known[at, tensor.index]]
        if shape == tensor.shape:
            return tensor
        size = byte_size(tensor.dtype, shape)
        if follows_input and is_open(tensor.shape):
            if shape == tensor.assumed_shape and not is_stale:
                return tensor
            return structs.replace(tensor, assumed_shape=shape, bytes=size, shape_source="inferred")
        return structs.replace(tensor, assumed_shape=None, allocated_shape=shape, bytes=size)

    return structs.replace(graph, tensors=[reshaped(tensor) for tensor in graph.tensors])


def _misstates(stored: Graph, real: Graph) -> bool:
    results = (index for node in stored.nodes if node.origin == "builtin" for index in node.outputs)
    return any(real.tensors[index].bytes not in (None, stored.tensors[index].bytes) for index in results)


def _detection_shapes(model: TfliteModel) -> Shapes:
    """The file stores none for this op's results. Its options give them even if LiteRT does not load the model."""
    shapes: Shapes = {}
    for node in model.graphs[0].nodes:
        boxes, classes = node.options.get("max_detections"), node.options.get("max_classes_per_detection", 1)
        if node.op == DETECTION_OP and isinstance(boxes, int) and isinstance(classes, int) and min(boxes, classes) > 0:
            count = boxes * classes
            for index, shape in zip(node.outputs, ([1, count, 4], [1, count], [1, count], [1]), strict=False):
                shapes[0, index] = shape
    return shapes
