"""The HTTP server behind `tgls serve`."""
