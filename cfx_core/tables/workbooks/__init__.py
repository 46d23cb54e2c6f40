"""Excel and OpenDocument workbooks.

calamine reads the values. It does not tell a sheet's size before loading it, which cells show 0.12
as 12%, or an OpenDocument sheet's merged cells, so each format's `survey` does.
"""
