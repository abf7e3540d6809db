"""Stated limits. Each is far above real use, and input past it is refused at once."""

from datetime import timedelta

ID_BYTES = 4096  # twice the longest URL that browsers and sitemaps agree on
ROW_BYTES = 1 << 20
K = 10_000
HORIZON = timedelta(days=36_525)  # a century
ADOPTIONS = 2**31 - 1  # codes and ticks are 32-bit
ANSWER_ROWS = 200_000_000  # in one frame, about 6 GB; larger answers are streamed
BODY_BYTES = 16 << 20  # of one request to the service
BATCH = 10_000  # rows in one request to the service
RESPONSE_ROWS = 100_000  # in one answer of the service
FUTURE = timedelta(hours=1)  # how far a sender's clock may run ahead of the service's
