"""Choice probabilities, and log-likelihoods with their gradients and Hessians."""
