"""The default method: chains at several time scales, momentum, and a blend learned from the log."""
