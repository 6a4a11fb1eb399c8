"""Cross-validation, scores and importance."""
