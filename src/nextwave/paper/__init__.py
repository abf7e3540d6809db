"""The method of Furukawa, Matsuo, Uchiyama and Ishizuka: two continuous-time Markov chains."""

from nextwave.paper.method import Paper

__all__ = ["Paper"]
