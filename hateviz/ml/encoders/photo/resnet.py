"""A frozen ResNet, made faster with the same results."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from hateviz.core.lazy import onnx
from hateviz.ml.encoders.photo.onnx_session import session


def fold_batch_norms(model: Any) -> None:
    """A frozen batch norm is a scale and a shift, which the convolution before it can apply."""
    for layer in list(model.modules()):
        if isinstance(getattr(layer, "normalization", None), nn.BatchNorm2d):
            layer.convolution = fuse_conv_bn_eval(layer.convolution, layer.normalization)
            layer.normalization = nn.Identity()


class OnnxResNet(nn.Module):
    """One of transformers' ResNets, with its batch norms folded, run by ONNX Runtime on a CPU.

    That fuses each sum and ReLU into its convolution. The graph is written here, since torch's exporter
    would take longer than a hundred photos.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        helper = onnx.helper
        nodes: list[Any] = []
        weights: list[Any] = []

        def add(operator: str, *inputs: str, **options: Any) -> str:
            nodes.append(helper.make_node(operator, inputs, [f"step{len(nodes)}"], **options))
            return str(nodes[-1].output[0])

        def convolve(part: nn.Module, x: str) -> str:
            for layer in part.modules():
                if isinstance(layer, nn.Conv2d):
                    names = f"weight{len(nodes)}", f"bias{len(nodes)}"
                    arrays = (each.detach().numpy() for each in layer.parameters())
                    weights.extend(map(onnx.numpy_helper.from_array, arrays, names))
                    x = add("Conv", x, *names, strides=layer.stride, pads=2 * layer.padding)
                elif isinstance(layer, nn.ReLU):
                    x = add("Relu", x)
            return x

        x = convolve(model.embedder, "pixels")
        x = add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for stage in model.encoder.stages:
            for block in stage.layers:
                x = add("Relu", add("Add", convolve(block.layer, x), convolve(block.shortcut, x)))
        given = helper.make_tensor_value_info("pixels", onnx.TensorProto.FLOAT, ["photos", 3, "side", "side"])
        graph = helper.make_graph(nodes, "resnet", [given], [helper.make_empty_tensor_value_info(x)], weights)
        whole = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
        self._session = session(whole.SerializeToString(), threads=torch.get_num_threads())

    def forward(self, pixels: Tensor) -> list[Tensor]:
        return [torch.from_numpy(self._session.run(None, {"pixels": pixels.contiguous().numpy()})[0])]
