"""Measuring many files, so that a bad one does not stop the rest and finished work is kept."""
