import sys

from npsparse._cli import main

sys.exit(main())
