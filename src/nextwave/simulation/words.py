"""What the demo's bookmarks and users are called."""

SUBJECTS = {
    "baking": "sourdough, croissants, bagels, focaccia, rye bread, macarons, pizza dough, brioche",
    "coding": "parsers, regexes, hash tables, unit tests, compilers, profilers, SQL joins, caches",
    "cycling": "gravel bikes, disc brakes, bikepacking, hill climbs, cargo bikes, wheel building",
    "gardening": "compost, tomatoes, bonsai, raised beds, pruning, wildflowers, ferns, beekeeping",
    "music": "jazz chords, synthesizers, fingerpicking, ear training, drum loops, songwriting",
    "photography": "night skies, portraits, film cameras, macro lenses, window light, darkrooms",
    "science": "black holes, octopuses, volcanoes, prime numbers, fungi, comets, tides, glaciers",
    "travel": "night trains, Lisbon, packing light, Kyoto, hut hiking, Patagonia, island ferries",
}
ARTICLES = (
    "A beginner's guide to {}",
    "Ten myths about {}",
    "What I learned from {}",
    "The short history of {}",
    "A cheat sheet for {}",
    "In praise of {}",
    "Field notes on {}",
    "Your questions about {}",
    "A year of {}",
    "The trouble with {}",
)
SERIES = "Understanding {}, part {}"
# The topic, the title, and the day of its peak counted from the log's last.
FADS = (
    ("science", "The whale that sings in thirds", -96),
    ("baking", "Cloud bread in four minutes", -75),
    ("coding", "A spreadsheet that plays chess", -52),
    ("travel", "The hotel inside a lighthouse", -31),
    ("music", "A choir of floppy drives", -12),
    ("photography", "Pinhole photos from a tea tin", 1),
    ("gardening", "Grow a lemon tree in a mug", 2),
    ("cycling", "The bicycle made of cardboard", 3),
)
COLOURS = (
    "amber ashen azure beige coral cream ebony fawn gold hazel indigo ivory jade khaki lemon "
    "lilac mauve mint navy ochre olive pearl plum rose ruby rust sage sepia slate teal"
)
ANIMALS = (
    "badger bison crane dingo egret ferret finch gecko heron ibex koala lemur llama lynx marten "
    "moose newt okapi otter panda puffin quail raven seal stoat tapir vole walrus wren yak"
)
