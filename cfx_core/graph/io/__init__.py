"""Reads and writes graphs and their saved models."""
