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
    # The exporter joins each bias to its mirror twin and renames it, so biases are found by the order of their layers.
    biases = [stored[node.input[2]] for node in graph.node if node.op_type == "Conv"]
    wanted = network.fold().state_dict()
    for name, bias in zip((name for name in wanted if name.endswith("bias")), biases, strict=True):
        stored[name] = bias[: len(wanted[name])]
    network.load_state_dict({name: stored[name] for name in wanted})
