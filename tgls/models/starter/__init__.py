"""The starter: a generator and a critic that are trained once and ship with the package."""
