"""`python -m gajax`."""

from gajax.cli import main

if __name__ == "__main__":
    main()
