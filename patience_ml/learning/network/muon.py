"""The Muon optimiser (Keller Jordan and others, 2024), for the rounds' weight matrices.

It learns these networks two to three times as fast as Adam. PyTorch's own works in bfloat16, which
most processors do slowly.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


def orthogonalised(matrix: Tensor) -> Tensor:
    """Return a matrix with the same singular vectors, and singular values near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = linear * matrix + (cubic * gram + quintic * gram @ gram) @ matrix
    return matrix


class Muon(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor], momentum: float, weight_decay: float) -> None:
        super().__init__(weights, {"lr": 0.0, "momentum": momentum, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                mean = self.state[weight].setdefault("mean", torch.zeros_like(weight))
                mean.lerp_(weight.grad, 1 - group["momentum"])
                direction = orthogonalised(weight.grad.lerp(mean, group["momentum"]))
                weight.mul_(1 - group["weight_decay"] * group["lr"])
                weight.sub_(direction, alpha=0.2 * group["lr"] * max(weight.shape) ** 0.5)  # A step of Adam's size.
