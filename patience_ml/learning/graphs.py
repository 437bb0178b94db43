"""Running ONNX graphs, each call on one thread."""

import numpy as np
import onnxruntime

from patience_ml._types import Array


class Graph:
    """A graph that takes and gives arrays of as many rows, `chunk` of them at a time, so that memory stays level."""

    def __init__(self, content: bytes, chunk: int = 256) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        self._inputs = self._session.get_inputs()
        self._chunk = chunk

    def run(self, *arrays: Array) -> list[Array]:
        parts = []
        for start in range(0, len(arrays[0]), self._chunk):
            feed = {
                wanted.name: array[start : start + self._chunk].astype(_TYPES[wanted.type])
                for wanted, array in zip(self._inputs, arrays, strict=True)
            }
            parts.append(self._session.run(None, feed))
        return [np.concatenate(outputs) for outputs in zip(*parts, strict=True)]

    def column(self, matrix: Array) -> Array:
        """Run a graph that gives one number a row."""
        return self.run(matrix)[0].ravel()


_TYPES = {"tensor(float)": np.float32, "tensor(int64)": np.int64}
