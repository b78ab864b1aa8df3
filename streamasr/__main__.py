import sys

from streamasr.cli.main import main

sys.exit(main())
