"""Private: cards, their notations, the shuffle and the deck reader."""

import re

FORMULA_START = re.compile(r"""(?<![^;\t\r\n])(?=['" ]*[-=+@\t\r])('?)""")
"""Where a spreadsheet of any locale may start a formula. Our CSV puts an apostrophe there, in an id."""
