"""Running an exported network."""

from pathlib import Path

import numpy as np
import onnxruntime

from carotid.errors import InputError
from carotid.types import Floats


class Network:
    """An ONNX file on one thread: these networks are too small to gain from more, and many scans get many processes."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower class.
            raise InputError(f"{path}: not a readable network. Train the model again, or copy it whole.") from error

    def __call__(self, batch: Floats) -> Floats:
        return np.asarray(self._session.run(None, {"picture": batch})[0])


def probability(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))
