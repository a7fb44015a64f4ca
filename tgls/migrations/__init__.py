"""The only code that knows an older format. It converts in memory, and rewrites no stored file.

Formats 1 and 2 both grew keys without a new number, so each step goes by the keys that it finds.
"""
