"""The files that TGLS keeps: where they lie, their versions, and how to read and write them."""
