"""What authors embed in a model."""

from reportgen import read_model
from tests.support import CORPUS, needs_corpus


@needs_corpus
def test_embedded_metadata_and_detection_outputs():
    """The values are those that mediapipe's reader gives for this file."""
    report = read_model(CORPUS / "tflite/support_coco_ssd_mobilenet_v1_1.0_quant_2018_06_29.tflite")
    assert (report.metadata.about["Name"], report.metadata.about["Author"]) == ("Coco SSD MobileNetV1", "TensorFlow")
    image = report.metadata.inputs[0]
    assert (image.content, image.mean, image.std) == ("RGB image", [127.5], [127.5])
    assert (report.packed_files[0].name, report.packed_files[0].labels[0]) == ("labelmap.txt", "person")
    assert [port.meaning.split()[0] for port in report.outputs] == ["Boxes,", "Class", "Score", "Number"]
    assert (report.outputs[0].shape, report.outputs[0].allocated_shape, report.outputs[0].bytes) == (
        [],
        [1, 10, 4],
        160,
    )
