# The first release's clients on today's daemon, and its tables in today's program.
tests/released/run
