"""Networks to ONNX files and back."""

import copy
import warnings
from pathlib import Path

import onnx
import onnx.numpy_helper
import torch

from carotid.training.unet import UNet


def export_onnx(network: torch.nn.Module, example: torch.Tensor, path: Path) -> None:
    """Write a network that takes a batch of pictures of any size."""
    network = copy.deepcopy(network).cpu().eval()
    if isinstance(network, UNet):
        network.fold()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but the new one writes this machine's source paths into the file.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network, (example,), path, input_names=["picture"], output_names=["logits"], opset_version=17,
            dynamic_axes={"picture": {0: "batch", 2: "rows", 3: "columns"}}, dynamo=False,
        )  # fmt: skip


def restore(network: UNet, path: Path) -> None:
    """Take the weights of an exported network, in which batch normalisation is already folded."""
    graph = onnx.load(path).graph
    stored = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer}
    # The exporter joins the biases and the head to their mirror twins and renames them, so they are found by order.
    layers = [node for node in graph.node if node.op_type == "Conv"]
    wanted = network.fold().state_dict()
    for name, layer in zip((name for name in wanted if name.endswith("bias")), layers, strict=True):
        stored[name] = stored[layer.input[2]][: len(wanted[name])]
    stored["head.weight"] = stored[layers[-1].input[1]].chunk(2, dim=1)[0]
    network.load_state_dict({name: stored[name] for name in wanted})
