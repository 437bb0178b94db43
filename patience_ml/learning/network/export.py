"""A trained network as an ONNX graph."""

import copy
import logging
import warnings
from typing import Any

import torch
from torch import Tensor, nn

from patience_ml.learning.model import Inputs
from patience_ml.learning.network.learner import Learner
from patience_ml.learning.store.card import GraphCard

_OPSET = 23  # The first with RMSNormalization, which is faster than its parts.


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
