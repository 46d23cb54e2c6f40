"""Excel and OpenDocument workbooks.

calamine reads the values. It does not tell a sheet's size before loading it, nor which cells show
0.12 as 12%, so each format's `survey` does.
"""
