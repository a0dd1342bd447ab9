"""Which cells of a row are to blame, and why, in a sentence that a filter can check."""
