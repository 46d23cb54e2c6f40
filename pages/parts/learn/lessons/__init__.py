"""What the steps of the Learn page compute.

Worker processes import these modules, so none of them imports Streamlit. Only the graphs and the
agent need PyTorch.
"""
