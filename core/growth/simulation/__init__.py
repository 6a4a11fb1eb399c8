"""Allocating a demand for land to cells."""
