"""Private: the model that finds a game's rules by watching, and predicts by playing them out.

`finding` learns the rules, `imagining` searches the games that they allow, and `proof` checks them against an engine.
"""
