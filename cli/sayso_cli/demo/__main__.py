"""`python -m sayso_cli.demo HOST PORT` serves the demo API alone."""

import socket
import sys

from sayso_cli.demo.api import serve

serve(socket.create_server((sys.argv[1], int(sys.argv[2]))))
