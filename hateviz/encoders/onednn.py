"""Linear layers for bfloat16 on a CPU, with their weights packed once and the GELU after them fused in.

`nn.Linear` rearranges its weights for oneDNN on every call. These are the operators that torch's own
compiler uses for frozen models, without its need for a C++ compiler on the user's machine.
"""

import torch
from torch import nn

# transformers' activation classes, and oneDNN's name for each one's formula.
_GELUS = {"GELUActivation": "none", "GELUTanh": "tanh"}
# A feed-forward block's first layer and its activation, in BERT, SigLIP and DINOv2.
_BLOCKS = (("dense", "intermediate_act_fn"), ("fc1", "activation_fn"), ("fc1", "activation"))


class PackedLinear(nn.Module):
    def __init__(self, linear: nn.Linear, gelu: str | None = None) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.bfloat16(), 512)
        self._bias = None if linear.bias is None else linear.bias.bfloat16()
        self._gelu = gelu

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        after: tuple[str, list[float], str] = ("gelu", [], self._gelu) if self._gelu else ("none", [], "")
        outputs: torch.Tensor = torch.ops.mkldnn._linear_pointwise(
            inputs.bfloat16(), self._weight, self._bias, *after
        )
        return outputs


def pack_linears(model: nn.Module) -> None:
    """Does nothing on a build of torch that lacks these operators."""
    needed = ("_reorder_linear_weight", "_linear_pointwise", "_is_mkldnn_bf16_supported")
    if not all(hasattr(torch.ops.mkldnn, name) for name in needed):
        return
    if not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        return
    for block in list(model.modules()):
        for layer, activation in _BLOCKS:
            gelu = _GELUS.get(type(getattr(block, activation, None)).__name__)
            if gelu and type(getattr(block, layer, None)) is nn.Linear:
                setattr(block, layer, PackedLinear(getattr(block, layer), gelu))
                setattr(block, activation, nn.Identity())
        for name, child in list(block.named_children()):
            if type(child) is nn.Linear:
                setattr(block, name, PackedLinear(child))
