"""Column names, and the two sides of a log."""

USER = "user_id"
ITEM = "item_id"
TIME = "timestamp"
TAG = "tag"
TITLE = "title"
AVAILABLE = "available"

# A side indexes every pair of things that exists once for users and once for items.
USERS, ITEMS = 0, 1
ID_OF_SIDE = (USER, ITEM)
