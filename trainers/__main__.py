import sys

from trainers.cli.arguments import main

sys.exit(main())
