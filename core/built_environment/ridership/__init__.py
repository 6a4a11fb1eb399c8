"""Direct models of ridership at stations."""
