"""What authors embed in a model."""

import zipfile

from reportgen import read_model
from tests.builders.metadata import image_model_metadata
from tests.builders.tflite import one_op
from tests.support import CORPUS, codes, needs_corpus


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


def test_description_normalization_and_labels(tmp_path):
    described = image_model_metadata("Finder", "Someone", 127.5, 64, "classes.txt")
    path = one_op().metadata("TFLITE_METADATA", described).save(tmp_path / "net.tflite")
    assert codes(read_model(path)) == ["labels-missing"]
    with zipfile.ZipFile(path, "a") as packed:
        packed.writestr("classes.txt", "person\nbicycle\n")
    report = read_model(path)
    image = report.metadata.inputs[0]
    assert (report.metadata.about, codes(report)) == ({"Name": "Finder", "Author": "Someone"}, [])
    assert (image.content, image.mean, image.std) == ("RGB image", [127.5], [64])
    assert "(value - 127.5) / 64" in report.inputs[0].meaning
    assert [(file.name, file.labels) for file in report.packed_files] == [("classes.txt", ["person", "bicycle"])]
