"""The rules again, compiled: step by step, as sets of cards, and averaged over random play."""
