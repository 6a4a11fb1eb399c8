"""The parameters and styles that several mobility tools have."""
