"""The library's verbs. They check arguments and return DataFrames; the command line calls them too."""
