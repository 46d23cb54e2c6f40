"""The pieces of the page that explains a node. Importing them readies the process, once."""

import torch

from cfx_core.graph.examples import warm_up

# On graphs of this size PyTorch's threads gain nothing, and on a busy machine they wait for each
# other a hundred times longer than they work.
torch.set_num_threads(1)
warm_up()
