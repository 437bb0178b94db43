"""A network in training: its weights, its optimisers, how far it has got, and its ONNX graph."""

import copy
import io
import logging
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from patience_ml._files import checksum, write_whole
from patience_ml._progress import log
from patience_ml._types import Array, Labels
from patience_ml._workers import Workers, spans
from patience_ml.games.subject import Subject
from patience_ml.learning.card import CurvePoint, GraphCard
from patience_ml.learning.model import Inputs
from patience_ml.learning.network.layers import design_of
from patience_ml.learning.network.lessons import Lessons, NetworkSettings, joined

_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_FEWEST_DECKS_A_THREAD = 16
_CHECKSUM_SIZE = 64
_OPSET = 23  # The first with RMSNormalization, which is faster than its parts.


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
    """It is two to three times as fast here as Adam. PyTorch's own needs bfloat16, which most processors do slowly."""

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


class Learner:
    def __init__(self, subject: Subject, settings: NetworkSettings, device: torch.device) -> None:
        self.design = design_of(subject)
        self.settings = settings
        self.device = device
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)  # `torch.manual_seed` would reseed the caller's GPUs too.
            self.network = self.design.network(settings.shape).to(device)
        weights = dict(self.network.named_parameters())
        matrices = {name: weight for name, weight in weights.items() if "rounds" in name and weight.ndim == 2}
        others = [weight for name, weight in weights.items() if name not in matrices]
        self.optimisers = [
            Muon(matrices.values(), settings.momentum, settings.weight_decay),
            torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0),
        ]
        self.decks_seen = 0
        self.curves: dict[str, list[CurvePoint]] = {target.name: [] for target in subject.targets}

    def arguments(self, inputs: Inputs) -> list[Tensor]:
        """Return all that the network is given: the cards, and the features that its design names."""
        arrays = [inputs.decks.astype(np.int64), *inputs.columns(self.design.features).astype(np.float32).T]
        return [torch.tensor(array, device=self.device) for array in arrays]

    def _gradients(self, lessons: Lessons, share: float) -> tuple[Tensor | None, ...]:
        torch.set_flush_denormal(True)  # Tiny numbers are slow, and each thread has its own switch.
        # Apple's GPUs refuse float64, so the cast comes first.
        labels = {name: torch.tensor(values).float().to(self.device) for name, values in lessons.labels.items()}
        loss = self.design.loss(self.network(*self.arguments(lessons.inputs)), labels)
        return torch.autograd.grad(share * loss, list(self.network.parameters()), materialize_grads=True)

    def _rate(self) -> float:
        warmth = self.decks_seen / (self.settings.warm_up_steps * self.settings.batch)
        left = 1 - self.decks_seen / self.settings.decks_seen
        return self.settings.rate * min(1, warmth, left / self.settings.falling_share)

    def step(self, batch: Lessons, on: Workers) -> None:
        """Learn from one batch. Our threads share it out, since PyTorch's own stall beside a busy neighbour."""
        count = len(batch.inputs)
        size = max(_FEWEST_DECKS_A_THREAD, -(-count // on.slots)) if self.device.type == "cpu" else count
        shares = list(on.map(self._gradients, ((batch.part(*span), span[1] / count) for span in spans(0, count, size))))
        for weight, *gradients in zip(self.network.parameters(), *shares, strict=True):
            weight.grad = torch.stack(gradients).sum(0)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.settings.most_gradient)
        self.decks_seen += count
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = self._rate()
            optimiser.step()

    @torch.no_grad()
    def _answers(self, inputs: Inputs) -> dict[str, Array]:
        answers = self.design.answers(self.network(*self.arguments(inputs)))
        return {name: values.cpu().numpy() for name, values in answers.items()}

    def answers(self, inputs: Inputs, on: Workers) -> Labels:
        """Return what the exported graph will give."""
        batches = ((inputs[start : start + count],) for start, count in spans(0, len(inputs), self.settings.batch))
        return joined(on.map(self._answers, batches))

    def weights(self) -> bytes:
        buffer = io.BytesIO()
        arrays = {name: weight.cpu().numpy() for name, weight in self.network.state_dict().items()}
        np.savez(buffer, **arrays)
        return buffer.getvalue()

    def load_weights(self, content: bytes) -> None:
        arrays = np.load(io.BytesIO(content))
        self.network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})

    def save(self, path: Path) -> None:
        state = {
            "network": self.network.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self.optimisers],
            "decks_seen": self.decks_seen,
            "curves": self.curves,
        }
        buffer = io.BytesIO()
        torch.save(state, buffer)
        write_whole(path, checksum(buffer.getvalue()).encode() + buffer.getvalue())

    def resume(self, path: Path) -> None:
        sealed = path.read_bytes()
        content = sealed[_CHECKSUM_SIZE:]
        if checksum(content).encode() != sealed[:_CHECKSUM_SIZE]:
            log.warning(f"{path} is damaged: starting again.")
            return
        state = torch.load(io.BytesIO(content), map_location=self.device, weights_only=True)
        self.network.load_state_dict(state["network"])
        for optimiser, saved in zip(self.optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        self.decks_seen = state["decks_seen"]
        self.curves = state["curves"]
        log.info(f"Resuming from {path}, after {self.decks_seen:,} of {self.settings.decks_seen:,} decks.")


class _Answering(nn.Module):
    def __init__(self, learner: Learner) -> None:
        super().__init__()
        self.network = copy.deepcopy(learner.network).cpu()
        self.design = learner.design

    def forward(self, arguments: list[Tensor]) -> dict[str, Tensor]:
        return dict(self.design.answers(self.network(*arguments)))


def network_graph(learner: Learner, examples: Inputs) -> tuple[GraphCard, bytes]:
    answering = _Answering(learner).eval()
    arguments = [argument.cpu() for argument in learner.arguments(examples[:2])]
    card = GraphCard(file="network.onnx", takes=["decks", *learner.design.features], gives=list(answering(arguments)))
    any_count = {0: torch.export.Dim("count")}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # It lists the libraries that it did not find.
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            answering,
            (arguments,),
            dynamo=True,
            dynamic_shapes=([any_count] * len(arguments),),
            input_names=card["takes"],
            output_names=card["gives"],
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    model: Any = program.model_proto
    # The exporter's notes are five times the size of the weights, and name the files of this machine.
    graph = model.graph
    del graph.value_info[:]
    for part in (model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    return card, model.SerializeToString()
