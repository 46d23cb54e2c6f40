"""Answers in plain words, and batches as files to send on."""
