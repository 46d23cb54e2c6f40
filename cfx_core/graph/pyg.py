"""CFX as an algorithm for `torch_geometric.explain.Explainer`."""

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

    `options` are those of `GraphExplainer.explain`. The explanation's `edge_mask` is 1 on the
    edges to remove, in both directions. It also has `counterfactual_edge_index`, the edited graph
    with any new edges, and `result`, the `GraphResult` with the status.

    >>> explainer = Explainer(model, CounterfactualExplainer(), explanation_type="model",
    ...     edge_mask_type="object", model_config=dict(
    ...         mode="multiclass_classification", task_level="node", return_type="raw"))
    >>> explainer(graph.x, graph.edge_index, index=7).edge_mask
    """

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self.options = options

    def supports(self) -> bool:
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
        if index is None or torch.as_tensor(index).numel() != 1:
            raise InputError("A counterfactual is for one node. Give its `index`.")
        if arguments or not isinstance(x, Tensor):
            raise InputError("The model must run as model(x, edge_index) on one kind of node.")
        graph = Data(x=x, edge_index=edge_index)
        explainer = GraphExplainer(model, graph, returns=self.model_config.return_type.value)
        result = explainer.explain(int(index), **self.options)
        removed = encode(np.array(result.removed, np.int64).reshape(-1, 2).T, len(x))
        mask = np.isin(encode(explainer.classifier.edge_index, len(x)), removed)
        return Explanation(
            edge_mask=torch.tensor(mask, dtype=torch.float, device=x.device),
            counterfactual_edge_index=explainer.edge_index_after(result.after).to(x.device),
            result=result,
        )
