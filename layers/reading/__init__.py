"""Layers and files into tables and rasters."""
