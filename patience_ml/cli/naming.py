"""Naming for people the game that a record is of."""

from patience_ml.cli.printing import Record


def game_in(row: Record) -> str:
    return f"{row['game']} ({row['variation']})" if "variation" in row else row["game"]
