"""Convolutions that leave their bias to PyTorch's kernel, where Keras would go over all activations again to add it.

They have the weights and the results of Keras's own layers, so a network trained with them is saved as a plain one.
"""

from typing import Any

from keras import layers

MaxPooling2D, MaxPooling3D = layers.MaxPooling2D, layers.MaxPooling3D


def _convolved(layer: Any, inputs: Any) -> Any:
    import torch

    axes = len(layer.kernel_size)
    convolve, layout = {2: (torch.conv2d, torch.channels_last), 3: (torch.conv3d, torch.channels_last_3d)}[axes]
    kernel = layer.kernel.value.permute(axes + 1, axes, *range(axes)).contiguous(memory_format=layout)
    return convolve(inputs.movedim(-1, 1), kernel, layer.bias.value, padding="same").movedim(1, -1)


class Conv2D(layers.Conv2D):
    call = _convolved


class Conv3D(layers.Conv3D):
    call = _convolved
