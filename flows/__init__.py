"""The Prefect flows. The link tgls/flows makes this folder the package `tgls.flows`."""
