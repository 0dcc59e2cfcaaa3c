"""Libraries that are slow to import, or optional. Each loads when one of its names is first used.

Import one from here, and `hateviz import` or the first page does not wait for it. A module that names one
in an annotation needs `from __future__ import annotations`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = [
    "PIL",
    "Image",
    "ImageFilter",
    "ImageOps",
    "LazyModule",
    "alembic",
    "chardet",
    "confusables",
    "emoji",
    "httpx",
    "huggingface_hub",
    "langid",
    "mpl",
    "np",
    "npt",
    "onnx",
    "onnxruntime",
    "pa",
    "pd",
    "pillow_heif",
    "pq",
    "python_calamine",
    "rapidocr",
    "ray",
    "safetensors",
    "scipy",
    "sklearn",
    "torch",
    "transformers",
    "xlsxwriter",
    "zstandard",
]


class LazyModule:
    """Stands for a module and its submodules. Unlike importlib's LazyLoader, it is safe in threads."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        module = import_module(self._name)
        if hasattr(module, attribute):
            return getattr(module, attribute)
        return import_module(f"{self._name}.{attribute}")


if TYPE_CHECKING:
    import alembic
    import alembic.command
    import alembic.config
    import chardet
    import emoji
    import httpx
    import huggingface_hub
    import huggingface_hub.constants
    import matplotlib as mpl
    import numpy as np
    import numpy.typing as npt
    import onnx
    import onnxruntime
    import pandas as pd
    import PIL
    import pillow_heif
    import pyarrow as pa
    import pyarrow.parquet as pq
    import python_calamine
    import rapidocr
    import ray
    import safetensors
    import safetensors.numpy
    import scipy
    import sklearn
    import torch
    import transformers
    import transformers.utils.logging
    import xlsxwriter
    import zstandard
    from confusable_homoglyphs import confusables
    from PIL import Image, ImageFilter, ImageOps
    from py3langid import langid
else:
    alembic = LazyModule("alembic")
    chardet = LazyModule("chardet")
    confusables = LazyModule("confusable_homoglyphs.confusables")
    emoji = LazyModule("emoji")
    httpx = LazyModule("httpx")
    huggingface_hub = LazyModule("huggingface_hub")
    Image = LazyModule("PIL.Image")
    ImageFilter = LazyModule("PIL.ImageFilter")
    ImageOps = LazyModule("PIL.ImageOps")
    langid = LazyModule("py3langid.langid")
    mpl = LazyModule("matplotlib")
    np = LazyModule("numpy")
    npt = LazyModule("numpy.typing")
    onnx = LazyModule("onnx")
    onnxruntime = LazyModule("onnxruntime")
    pa = LazyModule("pyarrow")
    pd = LazyModule("pandas")
    PIL = LazyModule("PIL")
    pillow_heif = LazyModule("pillow_heif")
    pq = LazyModule("pyarrow.parquet")
    python_calamine = LazyModule("python_calamine")
    rapidocr = LazyModule("rapidocr")
    ray = LazyModule("ray")
    safetensors = LazyModule("safetensors")
    scipy = LazyModule("scipy")
    sklearn = LazyModule("sklearn")
    torch = LazyModule("torch")
    transformers = LazyModule("transformers")
    xlsxwriter = LazyModule("xlsxwriter")
    zstandard = LazyModule("zstandard")
