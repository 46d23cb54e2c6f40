"""Upper bounds on a GCN's output for one node, over all the graphs that removals can lead to.

Unroll the GCN into a tree: a node's sum in one layer is made of what it and its neighbours send
from the layer below. With each ReLU replaced by a line, a linear function of what a node sends is a
linear function of that node's own sum. That carries any linear function down to the features, as in
CROWN (Zhang et al. 2018). On the way back up, the scale, degree^-½, is taken exactly for each
number of edges that a node may lose.

`tree.py` has the tree's parts, and `walk.py` goes down and up. `choices.py` is for any number of
removals, and `charges.py` for a few. `gcn.py` is the way in.

All is in 64 bits, so the bounds' own rounding is negligible beside the model's.
"""
