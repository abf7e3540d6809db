"""What is about to spread, and whom others follow."""
