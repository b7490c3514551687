"""3D layers computed with 2D kernels, which TensorFlow runs faster on CPUs.

They have the weights and the results of Keras's own layers, so a network trained with them is saved as a plain one.
"""

from typing import Any

from keras import layers, ops


class Conv3D(layers.Conv3D):
    def convolution_op(self, inputs: Any, kernel: Any) -> Any:
        """Treat each x slice as an image whose channels include those of its neighbouring slices."""
        (reach, *window, channels, filters), (_, depth, *plane, _) = kernel.shape, inputs.shape
        padded = ops.pad(inputs, [(0, 0), ((reach - 1) // 2, reach // 2), (0, 0), (0, 0), (0, 0)])
        stacked = ops.concatenate([padded[:, shift : shift + depth] for shift in range(reach)], axis=-1)
        flat = ops.reshape(ops.transpose(kernel, (1, 2, 0, 3, 4)), (*window, reach * channels, filters))
        outputs = ops.conv(ops.reshape(stacked, (-1, *plane, reach * channels)), flat, padding="same")
        return ops.reshape(outputs, (-1, depth, *plane, filters))


class MaxPooling3D(layers.MaxPooling3D):
    def call(self, inputs: Any) -> Any:
        """Pool within each x slice, then across slices."""
        _, depth, *plane, channels = inputs.shape
        _, *pooled, _ = self.compute_output_shape(inputs.shape)
        within, across = self.pool_size[1:], (self.pool_size[0], 1)
        values = ops.max_pool(ops.reshape(inputs, (-1, *plane, channels)), within, strides=within)
        values = ops.max_pool(ops.reshape(values, (-1, depth, pooled[1] * pooled[2], channels)), across, strides=across)
        return ops.reshape(values, (-1, *pooled, channels))
