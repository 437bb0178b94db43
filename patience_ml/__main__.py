import sys
from pathlib import Path

if __name__ == "__main__":
    # `python -m` lets the current folder's files stand in for libraries, here and in our child processes.
    if Path(sys.path[0]) == Path.cwd() != Path(__file__).parents[1]:
        del sys.path[0]

    from patience_ml.cli import main

    main()
