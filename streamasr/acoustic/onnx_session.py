"""Opens an ONNX graph the way a background process should."""

from pathlib import Path

import onnxruntime


def open_session(graph: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Patterns are planned per input shape, and nearly every pass has a new one.
    options.enable_mem_pattern = False
    options.enable_cpu_mem_arena = False  # Each graph would keep the most memory that it ever needed.
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
