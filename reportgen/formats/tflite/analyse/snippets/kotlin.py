"""A function that runs a model on Android. It uses LiteRT's Interpreter, which loads what the CPU verdict speaks of."""

from collections.abc import Iterator

from reportgen.core.record.ports import Port
from reportgen.core.text import shape_text
from reportgen.formats.tflite.analyse.snippets.call import Call, label, scaling

_READERS = {
    "float32": "getFloat()",
    "int32": "getInt()",
    "int64": "getLong()",
    "int16": "getShort()",
    "int8": "get()",
    "uint8": "get().toUByte().toInt()",
    "bool": "get()",
}
_HEAD = """\
import java.io.File
import java.nio.ByteBuffer
import java.nio.ByteOrder
import org.tensorflow.lite.Interpreter

fun runModel(file: File) = Interpreter(file).use { interpreter ->"""
_MOST_BYTES = (1 << 31) - 1


def kotlin_snippet(call: Call) -> str | None:
    """None where byte buffers cannot do it: they hold no strings, and cannot resize a signature's input."""
    is_resized = any(_is_resized(port) for port in call.inputs)
    if not call.inputs or (call.signature is not None and is_resized):
        return None
    if any(port.dtype not in _READERS or (port.bytes or 0) > _MOST_BYTES for port in (*call.inputs, *call.outputs)):
        return None
    body = [*_feeding(call), _running(call), *_printing(call)]
    return "\n".join([_HEAD, *(f"    {line}" for line in body), "}"]) + "\n"


def _is_resized(port: Port) -> bool:
    sizes = zip(port.shape or (), port.assumed_shape or (), strict=False)
    return any(fixed is None and size != 1 for fixed, size in sizes) or (
        port.shape is None and bool(port.assumed_shape)
    )


def _literal(text: str | None) -> str:
    escaped = (
        character if character.isascii() and character.isalnum() else _escape(character) for character in text or ""
    )
    return f'"{"".join(escaped)}"'


def _escape(character: str) -> str:
    if character in "_-./: ":
        return character
    units = character.encode("utf-16-be", "surrogatepass").hex()
    return "".join(f"\\u{units[start : start + 4]}" for start in range(0, len(units), 4))


def _feeding(call: Call) -> Iterator[str]:
    for number, port in enumerate(call.inputs):
        if call.signature is None and port.assumed_shape:
            sizes = ", ".join(map(str, port.assumed_shape))
            yield f"interpreter.resizeInput({number}, intArrayOf({sizes})) // dynamic: set your size"
        rule = f", {port.formula.to_quantized}" if port.formula else ""
        yield f"// Your data for {label(port)}: {port.dtype} {shape_text(port.working_shape)}{rule}"
        yield f"val input{number} = ByteBuffer.allocateDirect({port.bytes}).order(ByteOrder.nativeOrder())"


def _running(call: Call) -> str:
    if call.signature is None:
        inputs = ", ".join(f"input{number}" for number in range(len(call.inputs)))
        return f"interpreter.runForMultipleInputsOutputs(arrayOf<Any>({inputs}), emptyMap())"
    inputs = ", ".join(f"{_literal(port.key)} to input{number}" for number, port in enumerate(call.inputs))
    return f"interpreter.runSignature(mapOf<String, Any>({inputs}), emptyMap(), {_literal(call.signature)})"


def _printing(call: Call) -> Iterator[str]:
    for number, (name, port) in enumerate(zip(call.output_names, call.outputs, strict=True)):
        name = name.replace("_", "")
        if call.signature is None:
            tensor = f"getOutputTensor({number})"
        else:
            tensor = f"getOutputTensorFromSignature({_literal(port.key)}, {_literal(call.signature)})"
        value = f"bytes.{_READERS[port.dtype]}"
        if parameters := scaling(port):
            value = f"{parameters.scale}f * ({value} - ({parameters.zero_point}))"
        yield f"val {name} = interpreter.{tensor}.run {{"
        yield "    val bytes = asReadOnlyBuffer()"
        yield f"    List(numElements()) {{ {value} }}"
        yield "}"
        yield f'println("{label(port)} ${name}")'
