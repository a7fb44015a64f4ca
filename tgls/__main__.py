"""`python -m tgls`."""

import sys

from tgls.cli.main import main

sys.exit(main())
