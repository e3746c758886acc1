"""The workers of sections/matrix.py, with their cases and graphs."""
