"""Sessions of ONNX Runtime that share a machine with each other and with torch."""

from pathlib import Path
from typing import Any

from hateviz.core.lazy import onnxruntime

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def session(model: bytes | Path, *, threads: int = 0, gpu: bool = False) -> Any:
    """Several threads may run it at once. With `threads` at 0, one run can use every core.

    `gpu` takes effect where ONNX Runtime is built for CUDA.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    # Sessions and torch take turns, and an idle pool that spins takes the cores from the next one.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # By default, cuDNN times all its kernels for each new size, and every photo has another.
    cuda = [(_CUDA, {"cudnn_conv_algo_search": "HEURISTIC"})]
    at_hand = gpu and _CUDA in onnxruntime.get_available_providers()
    return onnxruntime.InferenceSession(model, options, providers=[*cuda, _CPU] if at_hand else [_CPU])
