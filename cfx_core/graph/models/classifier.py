"""Runs a user's model on their graph, with or without edits. Every answer is checked with it."""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch_geometric.data import Data

from cfx_core.errors import InputError
from cfx_core.graph.models import outputs, probes
from cfx_core.graph.models.edge_values import EdgeValues, require_values_for_new_edges
from cfx_core.graph.models.edge_watch import EdgeWatch
from cfx_core.graph.models.gcn import GCN
from cfx_core.graph.models.rounding import rounding_error
from cfx_core.graph.neighbourhood import NOTHING, adjacency, are_edges, decode, encode
from cfx_core.jobs import search_clock

# A unit of work takes about a nanosecond on a laptop. Allowing only this many for each second of
# a time limit means that a machine twice as slow still runs out of work before it runs out of time.
WORK_PER_SECOND = 0.45e9
# Logits may be off by this many times the largest rounding error that a trial run showed.
_ROUNDING_SAFETY = 16


class Arcs(NamedTuple):
    """Edges as the model takes them. An arc is one direction of an edge: an `edge_index` column."""

    edge_index: np.ndarray
    origins: np.ndarray  # each arc's column in the user's graph, -1 if new; kept for edge values


class Classifier:
    """A frozen copy of a model, with its graph. The user's own model is never changed.

    Args:
        model: A node classifier.
        graph: Has `x` and `edge_index`.
        edge_values: The edge attributes that the model takes.
        returns: As for `GraphExplainer`.

    Attributes:
        logits: The output on the unchanged graph, of shape (nodes, classes).
        hops: How many times the model passes messages.
        is_local: Whether it uses the edges only to pass those messages.
        is_simple: Whether each edge is there once in each direction, and has no values.
    """

    def __init__(
        self,
        model: torch.nn.Module,
        graph: Data,
        edge_values: list[EdgeValues],
        returns: str | None,
    ) -> None:
        self.x = graph.x.detach().cpu().to_dense()
        self.size = len(self.x)
        self.edge_values = edge_values
        self._index_edges(graph.edge_index.cpu().long().numpy())
        self.model = _frozen_copy(model)

        started = search_clock()
        output, self.hops, message_widths = self._first_pass()
        self.pass_seconds = search_clock() - started
        self._returns = outputs.kind_of_output(output, returns)
        self.logits = self.as_logits(output).numpy()
        if not np.isfinite(self.logits).all():
            raise InputError("The model's output on this graph holds values that are not numbers.")
        self.is_local = True
        if type(self.model) is not GCN:
            self.is_local = self._only_passes_messages(output)
            self._compare_with_direct_call(model, graph, output)
        self._rounding = self._measure_rounding()
        self._parameters = sum(p.numel() for p in self.model.parameters() if p.ndim > 1)
        self._arc_work = 40 * max(self.hops, 1) + 2 * message_widths

    def _index_edges(self, edge_index: np.ndarray) -> None:
        if edge_index.size and not 0 <= edge_index.min() <= edge_index.max() < self.size:
            raise InputError(f"An edge leads outside the graph's {self.size:,} nodes.")
        self.edge_index = edge_index
        self.arcs = Arcs(edge_index, np.arange(edge_index.shape[1]))
        self.graph = adjacency(edge_index, self.size)
        self._edits = encode(edge_index, self.size)
        source, target = edge_index
        codes = source * self.size + target
        self._sorted_codes = np.sort(codes)
        # Stable, as PyTorch Geometric weighs a node's repeated loops by the last of them.
        self._sorted_origins = np.argsort(codes, kind="stable") if self.edge_values else NOTHING
        self.has_loops = bool((source == target).any())
        self.is_simple = bool(
            np.count_nonzero(source != target) == len(self.graph.neighbours)
            and np.diff(self._sorted_codes).all()
            and not self.edge_values
        )

    def _first_pass(self) -> tuple[Tensor, int, int]:
        """The model's output, how many times it passed messages, and their widths in all."""
        try:
            output, hops, widths = probes.count_messages(self.model, self._unedited_output)
        except probes.MODEL_ERRORS as error:
            # NetworkX's weights are often whole or 64-bit numbers, which most layers refuse.
            dtype = self.x.dtype if self.x.is_floating_point() else torch.float32
            if any(values.table.dtype != dtype for values in self.edge_values):
                self.edge_values = [values.as_type(dtype) for values in self.edge_values]
                return self._first_pass()
            extras = "".join(f", {each.argument}={each.name}" for each in self.edge_values)
            advice = ". If it uses no edge values, pass edge_values={}." if extras else ""
            raise InputError(
                f"The model does not run as model(x, edge_index{extras}) on this graph, whose "
                f"nodes have {self.x[0].numel():,} features: {error}{advice}"
            ) from error
        if not isinstance(output, Tensor) or output.ndim not in (1, 2) or len(output) != self.size:
            raise InputError("The model must return one row of class scores for each node.")
        return output, hops, widths

    def _unedited_output(self, model: torch.nn.Module | None = None) -> Tensor:
        model = self.model if model is None else model
        return model(self.x, torch.from_numpy(self.edge_index), **self.edge_arguments(self.arcs))

    def _only_passes_messages(self, output: Tensor) -> bool:
        edge_index, values = torch.from_numpy(self.edge_index), self.edge_arguments(self.arcs)
        watch = EdgeWatch(edge_index, list(values.values()))
        again = watch.run(self.model, lambda: self.model(self.x, edge_index, **values))
        if not probes.same_scores(again, output):
            raise InputError(
                "The model's output differs from run to run, even in evaluation mode. "
                "If it calls F.dropout, pass training=self.training."
            )
        if not self.hops or watch.reads_edges:
            return False
        values = self.edge_arguments(self.arcs)
        return not probes.looks_beyond_edges(self.model, self.x, edge_index, values, output)

    def _compare_with_direct_call(
        self, model: torch.nn.Module, graph: Data, output: Tensor
    ) -> None:
        """Refuse a model whose `output` here is not what its owner gets on the untouched graph."""
        direct = output  # where only CFX's conversions let the model run, nothing can differ
        with suppress(*probes.MODEL_ERRORS), torch.no_grad():
            values = {
                each.argument: torch.as_tensor(graph[each.name]).to(each.table.dtype, copy=True)
                for each in self.edge_values
            }
            direct = _copy(model).eval()(graph.x.clone(), graph.edge_index.clone(), **values)
        if not probes.same_scores(direct, output):
            raise InputError(
                "Called directly, the model gives another output than this graph leads to. A layer "
                "with cached=True may still hold another graph, or edge weights that it is no "
                "longer given. Pass the graph and the `edge_values` that the model was run with."
            )

    def _measure_rounding(self) -> float:
        perturbed = self._unedited_output(probes.with_last_digits_changed(self.model))
        logits = np.array([self.as_logits(perturbed).numpy(), self.logits], float)
        if self._returns != "raw":
            logits = logits.clip(min=-5)  # tiny probabilities have few digits, and decide nothing
        return _ROUNDING_SAFETY * float(np.nan_to_num(abs(logits[0] - logits[1]), nan=np.inf).max())

    def tie_tolerance(self, node: int) -> float:
        """Return the gap between two of the `node`'s logits that rounding alone could close."""
        return max(self._rounding, rounding_error(self.logits[node]))

    def as_logits(self, output: Tensor) -> Tensor:
        """Return the model's `output` as logits, with one column for each class."""
        return outputs.as_logits(output, self._returns)

    def edge_arguments(self, arcs: Arcs) -> dict[str, Tensor]:
        """Return the keyword arguments that give the model the values of these `arcs`."""
        return {values.argument: values.rows(arcs.origins) for values in self.edge_values}

    def run(self, nodes: np.ndarray | None, arcs: Arcs) -> np.ndarray:
        """Run the model on some nodes.

        Args:
            nodes: Their positions, or None for all.
            arcs: The edges among them, as indices into `nodes`.

        Returns:
            A row of logits for each node.
        """
        x = self.x if nodes is None else self.x.index_select(0, torch.from_numpy(nodes))
        try:
            with torch.no_grad():
                output = self.model(
                    x, torch.from_numpy(arcs.edge_index), **self.edge_arguments(arcs)
                )
        except probes.MODEL_ERRORS as error:
            raise InputError(
                "The model does not run once the edges change. If it holds edge weights of its "
                f"own, let `forward` take them from the graph instead: {error}"
            ) from error
        return self.as_logits(output).numpy()

    def edited(self, edits: np.ndarray) -> Arcs:
        """Return the whole graph's arcs after `edits`. Each edit acts in both directions."""
        removes = are_edges(self.graph, NOTHING, edits)
        added = decode(edits[~removes], self.size)
        is_kept = ~np.isin(self._edits, edits[removes], kind="sort")
        edge_index = np.hstack([self.edge_index.compress(is_kept, axis=1), added, added[::-1]])
        if not self.edge_values:
            return Arcs(edge_index, NOTHING)
        if added.size:
            require_values_for_new_edges(self.edge_values)
        return Arcs(edge_index, np.append(np.flatnonzero(is_kept), np.full(added.size, -1)))

    def logits_after(self, node: int, edits: np.ndarray) -> np.ndarray:
        """Return the `node`'s logits from a pass over the whole graph with `edits` made."""
        return self.run(None, self.edited(edits))[node].copy() if len(edits) else self.logits[node]

    def arcs_among(self, nodes: np.ndarray, edges: np.ndarray) -> Arcs:
        """Give a subgraph the same loops, repeats, directions and values as the user's graph.

        Args:
            nodes: Their positions.
            edges: Each once, as indices into `nodes`, of shape (2, edges).

        Returns:
            The arcs. An edge that the user's graph lacks goes once each way.
        """
        pairs = np.hstack([edges, edges[::-1]])
        if self.is_simple and not self.has_loops:
            return Arcs(pairs, NOTHING)
        pairs = np.hstack([pairs, np.tile(np.arange(len(nodes)), (2, 1))])
        codes = nodes[pairs[0]] * self.size + nodes[pairs[1]]
        firsts = np.searchsorted(self._sorted_codes, codes)
        is_new = ~are_edges(self.graph, NOTHING, encode(nodes[pairs], self.size))
        is_new &= pairs[0] != pairs[1]
        copies = np.searchsorted(self._sorted_codes, codes, "right") - firsts + is_new
        edge_index = np.repeat(pairs, copies, axis=1)
        if not self.edge_values:
            return Arcs(edge_index, NOTHING)
        # The copies of one arc follow each other among the sorted codes.
        places = np.repeat(firsts - (np.cumsum(copies) - copies), copies) + np.arange(copies.sum())
        is_old = np.repeat(~is_new, copies)
        origins = np.full(len(places), -1)
        origins[is_old] = self._sorted_origins[places[is_old]]
        return Arcs(edge_index, origins)

    def work(self, nodes: int, arcs: int) -> int:
        """Return roughly the work of a pass over this many `nodes` and `arcs`, in nanoseconds."""
        node_work = self._parameters // 20 + self.x.shape[-1]
        return nodes * node_work + (nodes + arcs) * self._arc_work

    @property
    def pass_work(self) -> int:
        """The work of one pass over the whole graph."""
        return self.work(self.size, self.edge_index.shape[1]) + self.call_work

    @property
    def call_work(self) -> int:
        """The work of calling the model, on however small a graph."""
        return 200_000 * max(self.hops, 1)


class _Detaching(TorchFunctionMode):
    """Lets `deepcopy` take what a model has kept from training, such as its last embeddings."""

    def __torch_function__(
        self, func: Callable, types: Any, args: tuple = (), kwargs: dict | None = None
    ) -> Any:
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **kwargs or {})


def _copy(model: torch.nn.Module) -> torch.nn.Module:
    with _Detaching():
        return deepcopy(model)


def _frozen_copy(model: torch.nn.Module) -> torch.nn.Module:
    copy = _copy(model).cpu().eval().requires_grad_(False)
    for layer in copy.modules():
        if getattr(layer, "cached", False):  # such a layer would ignore every edit
            vars(layer).update({name: None for name in vars(layer) if name.startswith("_cached")})
            vars(layer)["cached"] = False
    return copy
