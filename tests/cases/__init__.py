"""A module per toolbox group, each with lists `CASES` and `TOO_LARGE` for the contract tests."""
