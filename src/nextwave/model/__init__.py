"""The `Recommender`: questions in ids and dates go in, and tables come out."""
