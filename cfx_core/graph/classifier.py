"""A user's model on a user's graph: the judge of every answer."""

from collections.abc import Callable
from copy import deepcopy
from time import monotonic
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch_geometric.nn import MessagePassing

from cfx_core.errors import InputError, require_choice
from cfx_core.graph.gcn import GCN
from cfx_core.graph.neighbourhood import NOTHING, adjacency, are_edges, decode, encode
from cfx_core.graph.probes import EdgeWatch, looks_beyond_edges, same_scores


class Classifier:
    """Holds its own frozen copy of the model, so the user's is never changed or raced for."""

    def __init__(
        self, model: torch.nn.Module, x: Tensor, edge_index: Tensor, returns: str | None
    ) -> None:
        if edge_index.ndim != 2 or len(edge_index) != 2:
            raise InputError(
                f"`edge_index` needs the shape (2, edges), not {(*edge_index.shape,)}."
            )
        if isinstance(model, torch.jit.ScriptModule):
            raise InputError("Give the model as it was before torch.jit, whose layers CFX can see.")
        if any(map(torch.nn.parameter.is_lazy, model.parameters())):
            raise InputError("The model has never run, so its weights do not exist yet.")
        self.model = _frozen_copy(model)
        self.x = x.detach().cpu().to_dense()
        self.size = len(x)
        self.edge_index = edge_index.cpu().long().numpy()
        if self.edge_index.size and not 0 <= edge_index.min() <= edge_index.max() < self.size:
            raise InputError(f"An edge leads outside the graph's {self.size:,} nodes.")
        self.graph = adjacency(self.edge_index, self.size)
        self._edits = encode(self.edge_index, self.size)
        source, target = self.edge_index
        self._arcs = np.sort(source * self.size + target)
        self.has_loops = bool((source == target).any())
        # Apart from loops, is each edge there once in each direction?
        self.is_simple = bool(
            np.count_nonzero(source != target) == len(self.graph.neighbours)
            and np.diff(self._arcs).all()
        )

        started = monotonic()
        output, self.hops, message_widths = self._first_pass()
        self.pass_seconds = monotonic() - started
        self._returns = returns or _kind_of(output)
        require_choice("kind of output", self._returns, ("raw", "probs", "log_probs"))
        self.logits = self.as_logits(output).numpy()
        if not np.isfinite(self.logits).all():
            raise InputError("The model's output on this graph holds values that are not numbers.")
        self.reads_edges = self.is_global = False
        if type(self.model) is not GCN:
            self._probe(output)
        self._parameters = sum(p.numel() for p in self.model.parameters() if p.ndim > 1)
        self._arc_work = 40 * max(self.hops, 1) + 2 * message_widths

    def _first_pass(self) -> tuple[Tensor, int, int]:
        """The model's output, how many times it passed messages, and their widths in all."""
        rounds: list[None] = []
        widths: list[int] = []
        hooks = []
        for layer in self.model.modules():
            if isinstance(layer, MessagePassing):
                hooks += [
                    layer.register_propagate_forward_pre_hook(lambda *_: rounds.append(None)),
                    layer.register_message_forward_hook(
                        lambda _, __, messages: widths.append(messages.shape[1:].numel())
                    ),
                ]
        try:
            output = self.model(self.x, torch.from_numpy(self.edge_index))
        except (RuntimeError, TypeError, IndexError) as error:
            raise InputError(
                f"The model does not run as model(x, edge_index) on this graph, whose nodes have "
                f"{self.x[0].numel():,} features: {error}"
            ) from error
        for hook in hooks:
            hook.remove()
        if not isinstance(output, Tensor) or output.ndim not in (1, 2) or len(output) != self.size:
            raise InputError("The model must return one row of class scores for each node.")
        return output, len(rounds), sum(widths)

    def _probe(self, output: Tensor) -> None:
        """Learn how else the model uses the graph than by passing messages."""
        edge_index = torch.from_numpy(self.edge_index)
        watch = EdgeWatch(self.model, edge_index)
        if not same_scores(watch.run(self.x), output):
            raise InputError(
                "The model's output differs from run to run, even in evaluation mode. "
                "If it calls F.dropout, pass training=self.training."
            )
        self.reads_edges = watch.is_read
        self.is_global = looks_beyond_edges(self.model, self.x, edge_index, output)

    def as_logits(self, output: Tensor) -> Tensor:
        """The model's output as one column a class, of which a softmax gives the probabilities."""
        output = output.reshape(len(output), -1)
        if self._returns == "probs":
            output = torch.cat([1 - output, output], 1) if output.shape[1] == 1 else output
            return output.clamp_min(1e-30).log()
        return torch.cat([output * 0, output], 1) if output.shape[1] == 1 else output

    def run(self, nodes: np.ndarray | None, edge_index: np.ndarray) -> np.ndarray:
        """Logits on a graph of these `nodes` (default: all), which `edge_index` counts from 0."""
        x = self.x if nodes is None else self.x.index_select(0, torch.from_numpy(nodes))
        with torch.no_grad():
            return self.as_logits(self.model(x, torch.from_numpy(edge_index))).numpy()

    def edited(self, edits: np.ndarray) -> np.ndarray:
        """The whole graph's `edge_index` after `edits`. Each acts in both directions."""
        removes = are_edges(self.graph, NOTHING, edits)
        added = decode(edits[~removes], self.size)
        kept = self.edge_index.compress(~np.isin(self._edits, edits[removes], kind="sort"), axis=1)
        return np.hstack([kept, added, added[::-1]])

    def judge(self, node: int, edits: np.ndarray) -> np.ndarray:
        """The node's logits from a pass over the whole edited graph."""
        return self.run(None, self.edited(edits))[node].copy() if len(edits) else self.logits[node]

    def arcs_among(self, nodes: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """An `edge_index` for `edges`, which count `nodes` from 0, as the user's graph has them.

        That is with the same loops, repeats and directions. New edges go once in each direction.
        """
        arcs = np.hstack([edges, edges[::-1]])
        if self.is_simple and not self.has_loops:
            return arcs
        arcs = np.hstack([arcs, np.tile(np.arange(len(nodes)), (2, 1))])
        codes = nodes[arcs[0]] * self.size + nodes[arcs[1]]
        copies = np.searchsorted(self._arcs, codes, "right") - np.searchsorted(self._arcs, codes)
        is_new = ~are_edges(self.graph, NOTHING, encode(nodes[arcs], self.size))
        return np.repeat(arcs, copies + (is_new & (arcs[0] != arcs[1])), axis=1)

    def work(self, nodes: int, arcs: int) -> int:
        """Roughly the work of a pass over this many nodes and arcs, in `Budget`'s units."""
        node_work = self._parameters // 20 + self.x.shape[-1]
        return nodes * node_work + (nodes + arcs) * self._arc_work

    @property
    def pass_work(self) -> int:
        return self.work(self.size, self.edge_index.shape[1]) + self.call_work

    @property
    def call_work(self) -> int:
        return 200_000 * max(self.hops, 1)


class _Detaching(TorchFunctionMode):
    """Lets `deepcopy` take what a model has kept from training, such as its last embeddings."""

    def __torch_function__(
        self, func: Callable, types: Any, args: tuple = (), kwargs: dict | None = None
    ) -> Any:
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **kwargs or {})


def _frozen_copy(model: torch.nn.Module) -> torch.nn.Module:
    with _Detaching():
        copy = deepcopy(model)
    copy.cpu().eval().requires_grad_(False)
    for layer in copy.modules():
        if getattr(layer, "cached", False):  # such a layer would ignore every edit
            vars(layer).update({name: None for name in vars(layer) if name.startswith("_cached")})
            vars(layer)["cached"] = False
    return copy


def _kind_of(output: Tensor) -> str:
    rows = output.reshape(len(output), -1)
    sums_to_one = rows.shape[1] == 1 or bool(((rows.sum(1) - 1).abs() < 1e-4).all())
    return "probs" if sums_to_one and rows.min() >= 0 and rows.max() <= 1 else "raw"
