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
    stored = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in onnx.load(path).graph.initializer}
    network.fold().load_state_dict(stored)
