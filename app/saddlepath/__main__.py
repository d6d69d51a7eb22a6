"""`python -m saddlepath`."""

from saddlepath.cli import main

if __name__ == "__main__":
    main()
