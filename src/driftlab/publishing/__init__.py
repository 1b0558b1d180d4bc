"""From notebooks to pages: the build of the book, and the rerun of one chapter."""
