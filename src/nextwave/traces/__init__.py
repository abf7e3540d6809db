"""The adoptions, held twice in time order: by user and by item. All else follows from them."""
