"""Keeping a spreadsheet from running an id. Our own CSV puts an apostrophe wherever this matches."""

import re

FORMULA_START = re.compile(r"""(?<![^;\t\r\n])(?=['" ]*[-=+@\t\r])('?)""")
"""Where a spreadsheet of any locale may start a formula."""
