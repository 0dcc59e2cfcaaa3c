"""Load a transformers model, frozen, in the precision that suits its device."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from torch import nn

from hateviz.core.errors import BadInputError
from hateviz.core.lazy import transformers


def load(class_name: str, folder: Path) -> Any:
    """A model of this transformers class, in float32 on the CPU. Only safetensors weights are read."""
    # Its reports list the classifier heads that an encoder leaves unused, which is no news to a user.
    logs: Any = transformers.utils.logging
    verbosity = logs.get_verbosity()
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    try:
        model, report = getattr(transformers, class_name).from_pretrained(
            folder,
            dtype=torch.float32,
            use_safetensors=True,
            local_files_only=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise BadInputError(f"The encoder in {folder} cannot be loaded: {cause}.") from error
    finally:
        logs.set_verbosity(verbosity)
    unused = ("pooler.", "num_batches_tracked")
    if missing := sorted(key for key in report["missing_keys"] if not any(part in key for part in unused)):
        raise BadInputError(f"The encoder in {folder} lacks {len(missing)} weights, such as {missing[0]}.")
    return model.eval().requires_grad_(False)


def place(model: nn.Module, device: str, dtype: torch.dtype) -> None:
    """Only the matrix products take `dtype`. Residual sums and normalisation keep float32's accuracy."""
    for module in model.modules():
        if isinstance(module, nn.Linear | nn.Conv2d):
            module.to(dtype)
    model.to(device)


@contextmanager
def running(device: str, dtype: torch.dtype) -> Iterator[None]:
    """Inference mode, in the given precision."""
    with torch.inference_mode():
        if dtype == torch.float32:
            yield
        else:
            with torch.autocast(torch.device(device).type, dtype):
                yield
