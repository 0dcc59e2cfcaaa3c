"""Everything between frozen features and a calibrated logit."""

import torch
from torch import Tensor, nn

from hateviz.nets.base import Inputs, Net, Output, Sizes
from hateviz.nets.corrections import Corrections


class Classifier(nn.Module):
    """logits = scale ∗ net(x) + shift + corrections(x), with one scale and one shift a label."""

    scale: Tensor
    shift: Tensor

    def __init__(self, net: Net, sizes: Sizes, corrections: int = 0) -> None:
        super().__init__()
        self.net = net
        self.sizes = sizes
        self.corrections = Corrections(sizes, corrections)
        self.register_buffer("scale", torch.ones(sizes.labels))
        self.register_buffer("shift", torch.zeros(sizes.labels))

    def prepare(self, sample: Inputs) -> None:
        self.net.prepare(sample)
        self.corrections.prepare(sample)

    def forward(self, inputs: Inputs) -> Output:
        output: Output = self.net(inputs)
        logits = self.scale * output.logits + self.shift
        if len(self.corrections.weights):
            logits = logits + self.corrections(inputs)
        return output._replace(logits=logits)
