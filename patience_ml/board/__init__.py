"""Private: the board, a local web page. Python knows the rules, and the page only draws what it is told."""
