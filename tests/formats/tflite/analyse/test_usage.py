"""What a model's outputs mean."""

from ai_edge_litert.interpreter import Interpreter
from flatbuffers import flexbuffers

from reportgen import read_model
from tests.builders.tflite import Builder


def test_detection_outputs_have_the_shapes_that_the_kernel_gives_them(tmp_path):
    builder = Builder()
    boxes, scores = builder.tensor("encodings", [1, 6, 4]), builder.tensor("predictions", [1, 6, 3])
    outputs = [builder.tensor(f"out{at}", []) for at in range(4)]
    settings = {"max_detections": 5, "max_classes_per_detection": 1, "num_classes": 2}
    settings |= dict.fromkeys(("y_scale", "x_scale", "h_scale", "w_scale", "nms_iou_threshold"), 0.5)
    operands = [boxes, scores, builder.tensor("anchors", [6, 4], data=0.5)]
    builder.op("TFLite_Detection_PostProcess", operands, outputs, customOptions=list(flexbuffers.Dumps(settings)))
    path = builder.ends([boxes, scores], outputs).save(tmp_path / "detector.tflite")
    interpreter = Interpreter(str(path))
    interpreter.allocate_tensors()
    ports = read_model(path).outputs
    assert [port.allocated_shape for port in ports] == [
        out["shape"].tolist() for out in interpreter.get_output_details()
    ]
    assert [port.meaning.split()[0] for port in ports] == ["Boxes,", "Class", "Score", "Number"]
    assert (ports[0].shape, ports[0].bytes) == ([], 5 * 4 * 4)
