"""What people call their columns."""

import re

_ID = "(id|ids|uuid|guid|key|code|no|nr|num|number|ref|hash|idx)"
_PEOPLE = (
    "(user|customer|cust|visitor|member|client|buyer|shopper|reader|listener|viewer|reviewer"
    "|subscriber|player|student|person|kunde|kunden|cliente|usuario|utilisateur)"
)
_THINGS = (
    "(item|product|prod|sku|asin|isbn|movie|film|book|article|song|track|video|game|anime|recipe"
    "|post|news|story|course|content|document|listing|business|venue|artikel|producto|produit)"
)
_WHO_ELSE = "(account|profile|author|actor|email|session|anonymous|distinct|cookie|device)"
_WHAT_ELSE = "(url|link|page|artist|album|repo|app|place|location|resource|object|variant|title)"
_STOCK = "(qty|quantity)?(stock|instock|inventory|available|onhand)(level|count|qty|quantity)?"

# For each role, patterns from the surest to the least sure. The first that matches decides.
USUAL = {
    "user": (
        "userid",
        "user|uid",
        _PEOPLE + _ID,
        _PEOPLE,
        _PEOPLE + "(name|email)",
        f".+{_PEOPLE}id",
        f"{_WHO_ELSE}({_ID}|name|address)?",
    ),
    "item": (
        "itemid",
        "item|iid",
        f"{_THINGS}({_ID}|sku)|stockcode",
        _THINGS,
        _THINGS + "(name|title|url)",
        f".+{_THINGS}(id|sku)|parentasin",
        f"{_WHAT_ELSE}({_ID}|name|url|path)?",
    ),
    "time": (
        "timestamp",
        "(event|unix)?(time|timestamp|datetime|ts)(utc|ms)?|occurredat",
        "date|day|when|t|(time)?step|tick|seq|sequence|week|round|period|epoch",
    ),
    "tag": (
        "tags?",
        "(tag|genre|category|topic|label|keyword)(s|name)?|categories",
        ".+(tags?|genres?|category|categories)|(tag|genre|category|topic)id",
    ),
    "title": ("title", f"{_THINGS}?(title|name)|headline", ".+title", f"{_THINGS}?description"),
    "available": ("(is)?available", "availability|(is)?(instock|active|enabled)", _STOCK),
}
# In a table that describes items, a bare `id` is the item's. In a log it is the event's.
OF_CATALOGUE = USUAL | {"item": (*USUAL["item"][:4], "id", *USUAL["item"][4:])}

TIMELIKE = re.compile(r".*(time|date|stamp|epoch|created).*|.*(at|ts|ed|edon)")
IDLIKE = re.compile(f".*({_ID}|phone|ean|upc)")
# Dates that tell of the user or the item, and dates of bookkeeping.
NOT_THE_EVENT = re.compile("birth|^dob$|signup|signedup|regist|joined|releas|publish|expir")
BOOKKEEPING = re.compile("^(last|date)?(updated|modified|loaded|ingested|exported|synced)")


def key(name: str) -> str:
    """A name without its case, punctuation, unit or RecBole type.

    >>> key("User ID"), key("user_id:token"), key("Time (UTC)")
    ('userid', 'userid', 'time')
    """
    return re.sub(r":(token|float)(_seq)?$|\(\w+\)$|[\W_]", "", name.strip().lower())


def best(patterns: tuple[str, ...], names: list[str]) -> list[str]:
    """The names that match the first pattern that any of them matches."""
    keys = [key(name) for name in names]
    matches = ([n for n, k in zip(names, keys) if re.fullmatch(p, k)] for p in patterns)
    return next(filter(None, matches), [])
