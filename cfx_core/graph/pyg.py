"""CFX as an algorithm for `torch_geometric.explain.Explainer`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.explain import ExplainerAlgorithm, Explanation
from torch_geometric.explain.config import ExplanationType, MaskType, ModelMode, ModelTaskLevel

from cfx_core.errors import InputError
from cfx_core.graph.explainer import GraphExplainer
from cfx_core.graph.neighbourhood import encode


class CounterfactualExplainer(ExplainerAlgorithm):
    """Marks the fewest edges whose removal changes one node's predicted class.

    `edge_values` is as for `GraphExplainer`, by the names of the model's arguments, and is needed
    only to add edges. `options` are those of `GraphExplainer.explain`.

    The explanation's `edge_mask` is 1 on the edges to remove, in both directions. It also has
    `result`, the `GraphResult` with the status, and the edited graph with any new edges:
    `counterfactual_edge_index` and, if the model was given them, `counterfactual_edge_weight` and
    the like.

    >>> explainer = Explainer(model, CounterfactualExplainer(), explanation_type="model",
    ...     edge_mask_type="object", model_config=dict(
    ...         mode="multiclass_classification", task_level="node", return_type="raw"))
    >>> explainer(graph.x, graph.edge_index, index=7).edge_mask
    """

    def __init__(self, *, edge_values: Mapping[str, Any] | None = None, **options: Any) -> None:
        super().__init__()
        self.edge_values = edge_values or {}
        self.options = options

    def supports(self) -> bool:
        """Return whether the `Explainer` is set up for an edge mask of a node classifier."""
        return (
            self.explainer_config.explanation_type == ExplanationType.model
            and self.explainer_config.edge_mask_type == MaskType.object
            and self.explainer_config.node_mask_type is None
            and self.model_config.task_level == ModelTaskLevel.node
            and self.model_config.mode != ModelMode.regression
        )

    def forward(
        self,
        model: torch.nn.Module,
        x: Tensor,
        edge_index: Tensor,
        *,
        target: Tensor,
        index: int | Tensor | None = None,
        **arguments: Any,
    ) -> Explanation:
        """Explain one node. PyTorch Geometric's `Explainer` calls this.

        Args:
            model: A node classifier.
            x: The nodes' features.
            edge_index: The edges.
            target: Not used: it is always the model's prediction that is explained.
            index: The node's position.
            arguments: The model's edge values, by its names for them.

        Returns:
            The explanation that the class's docstring describes.
        """
        if index is None or torch.as_tensor(index).numel() != 1:
            raise InputError("A counterfactual is for one node. Give its `index`.")
        if not isinstance(x, Tensor):
            raise InputError("CFX explains graphs with one type of node and edge.")
        given = {name: values for name, values in arguments.items() if values is not None}
        explainer = GraphExplainer(
            model,
            Data(x=x, edge_index=edge_index, **given),
            returns=self.model_config.return_type.value,
            edge_values={**dict.fromkeys(given), **self.edge_values},
        )
        result = explainer.explain(int(index), **self.options)
        removed = encode(np.array(result.removed, np.int64).reshape(-1, 2).T, len(x))
        mask = np.isin(encode(edge_index.cpu().long().numpy(), len(x)), removed)
        edited = explainer.edge_values_after(result.after)
        edited["edge_index"] = explainer.edge_index_after(result.after)
        return Explanation(
            edge_mask=torch.tensor(mask, dtype=torch.float, device=x.device),
            result=result,
            **{f"counterfactual_{name}": each.to(x.device) for name, each in edited.items()},
        )
