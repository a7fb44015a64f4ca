"""What the server refuses, and how long it waits. docs/serving.md states the same numbers."""

from tgls.text.limits import MAX_REWRITES

# One request.
MAX_BODY_BYTES = 1 << 20
MAX_TEXTS = 1000
MAX_CHARACTERS = 100_000
MAX_N = MAX_REWRITES
MAX_TERMS = 100
MAX_TERM_CHARACTERS = 200
UPLOAD_SECONDS = 30

# All the requests that have been let in and not yet answered.
MAX_QUEUED_REQUESTS = 256
MAX_QUEUED_CHARACTERS = 400_000
RETRY_SECONDS = 5

# Well inside the 30 seconds after which Kubernetes kills.
DRAIN_SECONDS = 20
