"""Reads Excel and OpenDocument workbooks.

calamine reads the values. It does not give a sheet's size before loading it, the cells that show
0.12 as 12%, or an OpenDocument sheet's merged cells. Each format's `survey` finds those.
"""
