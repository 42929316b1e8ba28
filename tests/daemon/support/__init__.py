"""What the tests need to run real daemons and talk to them. The fixtures are in conftest.py."""
