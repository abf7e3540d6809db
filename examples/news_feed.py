"""A live news feed, as a client of `nextwave serve`: news_feed.py URL"""

import json
import sys
from urllib.parse import urlencode
from urllib.request import Request, urlopen
from uuid import uuid4

service, reader = sys.argv[1], f"reader-{uuid4()}"


def feed():
    query = urlencode({"user_id": reader, "k": 3, "max_age": "30d"})
    with urlopen(f"{service}/v1/recommend?{query}") as response:
        return json.load(response)["results"]


def click(story):
    """The server dates the event, and replies once the next answer will reflect it."""
    body = json.dumps([{"user_id": reader, "item_id": story["item_id"]}]).encode()
    urlopen(Request(f"{service}/v1/events", body, {"Content-Type": "application/json"})).close()


for _ in range(3):
    stories = feed()
    print("Rising now:" if stories[0]["fallback"] else "For you:")
    for story in stories:
        print(f"  {story['rank']}. {story.get('title') or story['item_id']}")
    click(stories[0])
